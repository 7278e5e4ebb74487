/* Reads the HTTP proxies that the user's environment names (HTTPS_PROXY, NO_PROXY and so on), by
 * curl's rules. egress.c keeps them in a run's network policy, and the edge makes its outgoing
 * connections through these "parent" proxies. The environment is trusted. This module does no
 * I/O. */
#pragma once

#include "base/json.h"
#include "base/secret.h"
#include "http/host.h"

/* The kind of an outgoing connection, which decides the variable that applies. */
typedef enum {
    SCHEME_TLS,
    SCHEME_HTTP,
    SCHEME_TCP,
    SCHEME_COUNT,
} Scheme;

typedef struct {
    char *variable; /* the variable that named the proxy; NULL if the scheme has no proxy */
    char *problem;  /* why the proxy cannot be used, or NULL; it never quotes the value */
    Host node;      /* a name or an address */
    uint16_t port;
    char *login; /* the name of the secret that holds USER:PASSWORD, or NULL */
} ParentProxy;

typedef struct {
    ParentProxy by_scheme[SCHEME_COUNT];
    char *exceptions; /* the value of NO_PROXY, or NULL */
} ParentProxies;

/* Fills `proxies` from `env`, and appends each proxy's login to `logins`, a list of Secret. A bad
 * value does not fail here: it sets that proxy's `problem`. */
void parent_proxies_read(ParentProxies *proxies, char **env, GPtrArray *logins);
void parent_proxies_clear(ParentProxies *proxies);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ParentProxies, parent_proxies_clear)

/* Returns the proxy for a connection to `host` and `port`, or NULL to connect directly. */
const ParentProxy *parent_proxies_choose(const ParentProxies *proxies, Scheme scheme,
                                         const Host *host, uint16_t port);

/* Returns `proxies` as JSON, with no password, or NULL if there is no proxy. */
json_t *parent_proxies_to_json(const ParentProxies *proxies);
bool parent_proxies_from_json(ParentProxies *proxies, json_t *json, GError **error);
