/* The HTTP proxies that the operator's environment names, read as curl reads them. Pure. */
#pragma once

#include "base/json.h"
#include "base/secret.h"
#include "http/host.h"

typedef enum {
    SCHEME_TLS,
    SCHEME_HTTP,
    SCHEME_TCP,
    SCHEME_COUNT,
} Scheme;

typedef struct {
    char *variable; /* NULL if this scheme has no proxy */
    char *problem;  /* why it cannot be used, or NULL; it holds no part of the value */
    Host node;      /* a name or an address */
    uint16_t port;
    char *login; /* the name of the secret that holds USER:PASSWORD, or NULL */
} ParentProxy;

typedef struct {
    ParentProxy by_scheme[SCHEME_COUNT];
    char *exceptions; /* as in NO_PROXY, or NULL */
} ParentProxies;

/* Adds each login to `logins`, a list of Secret. */
void parent_proxies_read(ParentProxies *proxies, char **env, GPtrArray *logins);
void parent_proxies_clear(ParentProxies *proxies);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ParentProxies, parent_proxies_clear)

/* NULL for a direct connection. */
const ParentProxy *parent_proxies_choose(const ParentProxies *proxies, Scheme scheme,
                                         const Host *host, uint16_t port);

/* NULL if there is no proxy. */
json_t *parent_proxies_to_json(const ParentProxies *proxies);
bool parent_proxies_from_json(ParentProxies *proxies, json_t *json, GError **error);
