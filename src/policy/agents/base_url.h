/* Parses the base URL of a model gateway: a server, such as a company proxy or a local model, that
 * an agent uses in place of its provider's usual API host. The supervisor parses the URL from the
 * user's settings, and the edge uses it to route requests. This module does no I/O.
 *
 * A run can reach hosts only by name, and the edge adds a credential only to a request that came
 * over TLS. So if a gateway has an IP address, is on loopback or speaks plain HTTP, the run is
 * given an alias: a made-up host name on port 443. The edge forwards requests for the alias to the
 * real gateway. */
#pragma once

#include "policy/egress/host_pattern.h"

enum {
    BASE_URL_PATH_BYTES_MAX = 1024
};

typedef struct {
    bool tls;
    Host node; /* the real host: a name, or an IP address without brackets */
    uint16_t port;
    char path[BASE_URL_PATH_BYTES_MAX + 1]; /* with no final slash, so it may be empty */
    bool is_address;                        /* `node` is an IP address */
    bool is_loopback;
    bool has_alias;
    HostPattern inside; /* what the run connects to: the alias, or else `node` and `port` */
} BaseUrl;

/* Parses an http or https URL with no login or query. An error never repeats `text`, which may hold
 * a key. */
bool base_url_parse(const char *text, BaseUrl *url, GError **error);

/* Returns the real HOST[:PORT], as it is written in an HTTP Host header. */
char *base_url_authority(const BaseUrl *url);

/* Returns the gateway's real URL. */
char *base_url_print(const BaseUrl *url);

/* Returns the URL that the agent in the sandbox is given, which has the alias if there is one. */
char *base_url_print_inside(const BaseUrl *url);

/* Whether `host` and `port` are where a run connects to reach this gateway. */
bool base_url_is_at(const BaseUrl *url, const Host *host, uint16_t port);
