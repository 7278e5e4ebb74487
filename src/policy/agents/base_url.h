/* The base URL of a model gateway, and the name by which a run reaches it. Pure.
 *
 * A run reaches hosts by name only, and gets a credential only on TLS. So for a gateway that has an
 * address, is on loopback or speaks plain HTTP, the run uses an alias: a made-up name on port 443.
 * The edge sends the requests for that name on to the real place. */
#pragma once

#include "policy/egress/host_pattern.h"

enum {
    BASE_URL_PATH_BYTES_MAX = 1024
};

typedef struct {
    bool tls;
    Host node; /* a name, or an address without brackets */
    uint16_t port;
    char path[BASE_URL_PATH_BYTES_MAX + 1]; /* with no final slash, so it may be empty */
    bool is_address;
    bool is_loopback;
    bool has_alias;
    HostPattern inside; /* the alias, or else the node and the port */
} BaseUrl;

/* An error never repeats the text, which may hold a key. */
bool base_url_parse(const char *text, BaseUrl *url, GError **error);

/* As the Host field has it. */
char *base_url_authority(const BaseUrl *url);

char *base_url_print(const BaseUrl *url);

/* The URL that the agent is given. */
char *base_url_print_inside(const BaseUrl *url);

/* Whether a run reaches the URL's server at this host and port. */
bool base_url_is_at(const BaseUrl *url, const Host *host, uint16_t port);
