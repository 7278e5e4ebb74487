/* An Egress is a run's network policy: where the run may connect, and which credentials are sent
 * there. The supervisor builds it, saves it as JSON in the run's record, and passes it to the edge,
 * which checks each untrusted request against it. It holds placeholders and never real credentials.
 * This module does no I/O.
 *
 * It has five kinds of entry, and whatever no rule or tunnel allows is denied:
 * - A rule allows HTTP requests to a host: all of them, some routes, or only downloads.
 * - A tunnel allows connections that the edge forwards without reading them.
 * - A binding tells the edge to replace a placeholder with a credential in requests to a host.
 * - A mapping (--connect-to) changes the address to which the edge connects for a host.
 * - A gateway is a model server that the user has named (see agents/base_url.h).
 *
 * Each `origin` parameter says where an entry came from, such as "--allow", for messages. */
#pragma once

#include "base/json.h"
#include "policy/agents/base_url.h"
#include "policy/egress/host_pattern.h"
#include "policy/egress/parent_proxy.h"
#include "policy/egress/tunnel.h"
#include "policy/packages/locked.h"
#include "policy/packages/url_layout.h"

enum {
    EGRESS_ENTRIES_MAX = 4096, /* of each kind: rules, bindings and mappings */
    EGRESS_PORTS_MAX = 64,
    EGRESS_TUNNELS_MAX = 64,
};

typedef struct Egress Egress;

/* Returns a policy that denies everything. */
Egress *egress_new(void);
void egress_free(Egress *egress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Egress, egress_free)

/* Allows requests to `target`, which is HOST[:PORT] or *.HOST[:PORT]; the default port is 443.
 * `routes` is a NULL-terminated list that limits the rule to requests such as "POST /v1/messages"
 * (see route.h). With NULL, the rule allows every request. */
bool egress_allow(Egress *egress, const char *target, const char *const *routes, const char *origin,
                  GError **error);

/* Adds a read-only rule, with the parameters of egress_allow(). NULL `routes` stands for GET and
 * HEAD of any path. A request may have a body only on a route that names another method, and no
 * credential that the client supplies is forwarded. The rule takes nothing away from what
 * egress_allow() grants on the same host. */
bool egress_allow_reading(Egress *egress, const char *target, const char *const *routes,
                          const char *origin, GError **error);

/* Adds a read-only rule for a package registry, which allows only the packages in egress_locked().
 * `layout` says how to find the package in a request's path. Any other rule for the host takes
 * precedence. */
bool egress_allow_locked(Egress *egress, const char *target, const UrlLayout *layout,
                         const char *origin, GError **error);

/* Returns the set of packages that those rules allow, borrowed. The caller may add to it. */
Locked *egress_locked(const Egress *egress);

/* As the placeholder of a binding, this says that the sandbox has the credential's real value. The
 * edge then replaces nothing, and only refuses other credentials. */
#define EGRESS_EXPOSED "(exposed)"

/* Has the edge replace `placeholder` with the credential called `name` in requests to `target`,
 * which must be allowed separately. Call it once for each target. If any rule for the target has
 * routes, the credential is sent only on those routes, whatever else is allowed there. */
bool egress_bind(Egress *egress, const char *name, const char *placeholder, const char *target,
                 GError **error);

/* Makes the credential of the last egress_bind() read-only. The edge then sends it only on
 * `routes`, and treats those requests as egress_allow_reading() describes, whatever else is allowed
 * on the host. */
bool egress_limit_last_binding(Egress *egress, char *const *routes, GError **error);

/* Adds a mapping of the form HOST:PORT:ADDRESS:PORT, as in curl's --connect-to. It allows nothing
 * by itself. */
bool egress_connect_to(Egress *egress, const char *mapping, GError **error);

typedef struct {
    BaseUrl url;
    char **headers; /* names of the headers that the edge adds to requests below the URL */
    char *origin;
} EgressGateway;

/* Records that a model gateway is at `url`, so the edge may connect there even if its address is
 * not public. It allows no request by itself. `headers` is as in EgressGateway. */
bool egress_add_gateway(Egress *egress, const char *url, char **headers, const char *origin,
                        GError **error);

/* Returns the gateway at `index`, or NULL past the last one. */
const EgressGateway *egress_gateway(const Egress *egress, unsigned index);

/* Returns the URL of the gateway that a run reaches at `host` and `port`, or NULL. */
const BaseUrl *egress_gateway_at(const Egress *egress, const Host *host, uint16_t port);

/* Returns the name of the Secret in which the edge finds the value of a gateway's `header`. */
char *egress_header_label(const BaseUrl *url, const char *header);

/* Returns a random placeholder for the credential `value`. It has the same length, alphabet and
 * well-known prefix (such as "ghp_"), so that a client that checks the format accepts it. */
char *egress_make_placeholder(Span value);

/* Adds a tunnel; tunnel_parse() describes `text`. The edge cannot check or change what passes
 * through a tunnel, so it is an error for its target to have a credential or routes, whichever is
 * added first. A tunnel takes precedence over other rules for its target. */
bool egress_add_tunnel(Egress *egress, TunnelKind kind, const char *text, const char *origin,
                       GError **error);

/* Has the edge use the HTTP proxies that variables such as HTTPS_PROXY in `env` name. Each proxy's
 * login is appended to `logins`, a list of Secret. Fails if an existing rule needs a proxy that
 * cannot be used. */
bool egress_use_proxies(Egress *egress, char **env, GPtrArray *logins, GError **error);

/* Makes that check again, for rules that were added later. */
bool egress_check_proxies(const Egress *egress, GError **error);

/* Returns the tunnel at `index`, or NULL past the last one. It is valid as long as the policy. */
const Tunnel *egress_tunnel(const Egress *egress, unsigned index);

/* Whether there is a tls:// or tcp:// tunnel. */
bool egress_has_remote_tunnel(const Egress *egress);

typedef struct {
    HostPattern target;
    char **routes; /* NULL for the whole host */
    char *origin;
    bool read_only;
    const UrlLayout *locked;
} EgressRule;

/* Returns the rule at `index`, or NULL past the last one. */
const EgressRule *egress_rule(const Egress *egress, unsigned index);

/* Lists the ports on which the edge must accept HTTP or TLS, in rising order. Returns the port at
 * `index`, or 0 past the last one. */
uint16_t egress_web_port(const Egress *egress, unsigned index);

json_t *egress_to_json(const Egress *egress);
Egress *egress_from_json(json_t *json, GError **error);

/* Adds the entries in `json`, a result of egress_to_json(), to an existing policy. */
bool egress_add_json(Egress *egress, json_t *json, GError **error);

/* The remaining functions are the queries with which the edge decides. */

/* Whether a rule or a tunnel names `host`, on any port. */
bool egress_has_host(const Egress *egress, const Host *host);

/* Returns the TLS tunnel for `host` and `port`, or NULL. If `host` is NULL, any TLS tunnel on that
 * port matches. */
const Tunnel *egress_tls_tunnel(const Egress *egress, const Host *host, uint16_t port);

/* What the rules for one host and port say about a request. If every member is zero, there is no
 * rule. The first three members describe only rules from egress_allow(). */
typedef struct {
    bool whole;              /* a rule allows every request */
    bool narrowed;           /* a rule has routes */
    bool on_route;           /* the request matches one of those routes */
    bool read_only;          /* there is a rule from egress_allow_reading() */
    bool readable;           /* such a rule covers the request */
    const UrlLayout *locked; /* the layout of a rule from egress_allow_locked(), or NULL */
} EgressMatch;

/* Matches a request against the rules. `path` must be canonical (see http/target.h). */
EgressMatch egress_match(const Egress *egress, const Host *host, uint16_t port, Span method,
                         Span path);

/* Whether every request to the single host `place` is allowed already. If so, adding a rule with
 * routes would allow nothing more, and would only restrict where the host's credential is sent. */
static inline bool egress_is_whole(const Egress *egress, const HostPattern *place)
{
    return !place->subdomains &&
           egress_match(egress, &place->host, place->port, span_of("GET"), span_of("/")).whole;
}

/* One call of egress_bind(). */
typedef struct {
    char *name;
    char *placeholder;
    HostPattern target;
    char **read_routes; /* from egress_limit_last_binding(); NULL unless it is read-only */
} EgressBinding;

/* Returns the binding at `index`, or NULL past the last one. */
const EgressBinding *egress_binding(const Egress *egress, unsigned index);

/* The server to which the edge really connects. */
typedef struct {
    const char *node; /* a name or an IP address; borrowed from the policy or from `host` */
    uint16_t port;
    bool named_by_operator;    /* the user chose this destination, so it need not be public */
    const ParentProxy *parent; /* if not NULL, `node` and `port` are those of this proxy */
} EgressNextHop;

/* Applies gateways, mappings and proxies to the `host` and `port` that the run asked for. For a
 * gateway with an alias, pass the alias. */
EgressNextHop egress_next_hop(const Egress *egress, Scheme scheme, const Host *host, uint16_t port);
