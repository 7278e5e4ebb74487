/* Where a run may connect, and which credentials go there. Pure: the supervisor builds it, the
 * record shows it, and the edge decides by it. It holds placeholders, never real values. */
#pragma once

#include "base/json.h"
#include "policy/agents/base_url.h"
#include "policy/egress/host_pattern.h"
#include "policy/egress/parent_proxy.h"
#include "policy/egress/tunnel.h"
#include "policy/packages/layout.h"
#include "policy/packages/locked.h"

enum {
    EGRESS_ENTRIES_MAX = 4096, /* of each kind: rules, bindings and mappings */
    EGRESS_PORTS_MAX = 64,
    EGRESS_TUNNELS_MAX = 64,
};

typedef struct Egress Egress;

/* Denies everything. */
Egress *egress_new(void);
void egress_free(Egress *egress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Egress, egress_free)

/* Allows HOST[:PORT] or *.HOST[:PORT], as a person would write it; the default port is 443.
 * `routes` narrows it to entries such as "POST /v1/messages" or "GET /v1/models/{id}", and NULL
 * leaves it whole. `origin` says where the rule came from, such as "--allow". */
bool egress_allow(Egress *egress, const char *target, const char *const *routes, const char *origin,
                  GError **error);

/* As egress_allow(), but read-only: NULL `routes` stands for GET and HEAD of any path, only a route
 * that names another method takes a body, and no credential of the client's own goes out. It takes
 * nothing away from what egress_allow() grants on the same host. */
bool egress_allow_reading(Egress *egress, const char *target, const char *const *routes,
                          const char *origin, GError **error);

/* Read-only too, and only for the packages in egress_locked(). Any other rule outranks it. */
bool egress_allow_locked(Egress *egress, const char *target, const Layout *layout,
                         const char *origin, GError **error);

Locked *egress_locked(const Egress *egress);

/* Binds the credential `name` to a target, which must be allowed separately. May be repeated.
 * If any rule narrows the target, the credential goes to those routes alone, whatever else is
 * allowed there. */
bool egress_bind(Egress *egress, const char *name, const char *placeholder, const char *target,
                 GError **error);

/* HOST:PORT:ADDR:PORT, as in curl. It allows nothing by itself. */
bool egress_connect_to(Egress *egress, const char *mapping, GError **error);

typedef struct {
    BaseUrl url;
    char **headers; /* the names of those that the edge adds on the routes below the URL */
    char *origin;
} EgressGateway;

/* Says where a model gateway is, which need not be a public address. It allows nothing by itself.
 */
bool egress_add_gateway(Egress *egress, const char *url, char **headers, const char *origin,
                        GError **error);

/* NULL past the last one. */
const EgressGateway *egress_gateway(const Egress *egress, unsigned index);

/* The gateway that a run reaches at this host and port, or NULL. */
const BaseUrl *egress_gateway_at(const Egress *egress, const Host *host, uint16_t port);

/* The name of the secret that has the value of a gateway's header. */
char *egress_header_label(const BaseUrl *url, const char *header);

/* A random stand-in with the shape of `value`: its public prefix, length and alphabet. */
char *egress_make_placeholder(Span value);

/* Grants a tunnel; see tunnel_parse(). Since the edge cannot judge or change what passes, its
 * target can have no credential and no routes, whichever is added first. It outranks other rules.
 */
bool egress_add_tunnel(Egress *egress, TunnelKind kind, const char *text, const char *origin,
                       GError **error);

/* Follows the proxy variables of `env`, and adds their logins to `logins`. Fails if a rule that is
 * already there needs a proxy that cannot be used. */
bool egress_use_proxies(Egress *egress, char **env, GPtrArray *logins, GError **error);

/* NULL past the last one. */
const Tunnel *egress_tunnel(const Egress *egress, unsigned index);

/* The ports on which HTTP or TLS is expected, in rising order; 0 past the last one. */
uint16_t egress_web_port(const Egress *egress, unsigned index);

json_t *egress_to_json(const Egress *egress);
Egress *egress_from_json(json_t *json, GError **error);
bool egress_add_json(Egress *egress, json_t *json, GError **error);

/* What the edge asks. */

/* Whether any port of the host is allowed. */
bool egress_has_host(const Egress *egress, const Host *host);

/* The TLS tunnel for this host and port, or NULL. With no `host`, any one on the port. */
const Tunnel *egress_tls_tunnel(const Egress *egress, const Host *host, uint16_t port);

/* What the rules for one host and port say of a request. All false: there is no such rule. */
typedef struct {
    bool whole;           /* one allows every request */
    bool narrowed;        /* one has routes */
    bool on_route;        /* and the request is among them */
    bool read_only;       /* one is read-only, and counts for none of the above */
    bool readable;        /* and it covers the request */
    const Layout *locked; /* of one that is locked, which counts for nothing else */
} EgressMatch;

/* `path` is canonical. */
EgressMatch egress_match(const Egress *egress, const Host *host, uint16_t port, Span method,
                         Span path);

/* Then a rule with routes would only narrow where the host's credential goes. */
static inline bool egress_is_whole(const Egress *egress, const HostPattern *place)
{
    return !place->subdomains &&
           egress_match(egress, &place->host, place->port, span_of("GET"), span_of("/")).whole;
}

typedef struct {
    char *name;
    char *placeholder;
    HostPattern target;
} EgressBinding;

/* NULL past the last one. */
const EgressBinding *egress_binding(const Egress *egress, unsigned index);

/* Where a connection really goes. */
typedef struct {
    const char *node; /* a name or an address; borrows from the policy or from the host */
    uint16_t port;
    bool named_by_operator;    /* so it need not be public */
    const ParentProxy *parent; /* if set, `node` and `port` are this proxy's */
} EgressNextHop;

/* For a gateway with an alias, `host` and `port` are the alias. */
EgressNextHop egress_next_hop(const Egress *egress, Scheme scheme, const Host *host, uint16_t port);
