#include "edge/decide/decision.h"

#include "edge/decide/door_request.h"
#include "edge/decide/locked_request.h"
#include "edge/decide/read_only.h"
#include "http/target.h"
#include "policy/egress/route.h"

/* One request while it is being judged. `match` says which network rules cover it. */
typedef struct {
    const GPtrArray *credentials;
    EgressMatch match;
    Decision *decision;
    const HttpHead *request;
} Judgement;

static bool read_host(const Endpoint *arrival, const HttpHead *request, Decision *decision)
{
    Refusal *refusal = &decision->refusal;
    Host *host = &decision->destination.host;
    uint16_t port = 0;
    HostKind kind = host_parse_with_port(request->authority, host, &port);
    if (kind == HOST_ADDRESS)
        return refuse(refusal, REFUSAL_ADDRESS_LITERAL,
                      "a run reaches hosts by name only, and not by IP address");
    if (kind != HOST_NAME)
        return refuse(refusal, REFUSAL_MALFORMED, "the Host field is not a host name");
    if (port && port != arrival->port)
        return refuse(refusal, REFUSAL_HOST_MISMATCH,
                      "the Host field names another port than the connection's");
    if (arrival->tls && !host_equal(host, &arrival->host))
        return refuse(refusal, REFUSAL_HOST_MISMATCH,
                      "the Host field differs from the TLS server name (SNI)");

    /* A port that was written stays, since a signature may cover it. */
    bool bare = !port && arrival->port == (arrival->tls ? PORT_HTTPS : PORT_HTTP);
    decision->authority =
        bare ? g_strdup(host->text) : g_strdup_printf("%s:%u", host->text, arrival->port);
    return true;
}

static bool read_target(const HttpHead *request, Decision *decision)
{
    static const char *const tunnels_and_echoes[] = {"CONNECT", "TRACE", "TRACK", NULL};
    if (http_name_in(request->method, tunnels_and_echoes))
        return refuse(&decision->refusal, REFUSAL_UNSUPPORTED,
                      "CONNECT and TRACE are not carried; no proxy setting is needed in a run");
    if (!target_canonical(request->target, decision->target))
        return refuse(&decision->refusal, REFUSAL_MALFORMED,
                      "the request's target must be a path and a query, with no fragment");
    return true;
}

static bool is_websocket_extension(Span name)
{
    return span_is_caseless(name, "sec-websocket-extensions");
}

/* Other upgrades, such as h2c, are offers that a server is free to ignore, so they are dropped. */
static bool read_upgrade(HttpHead *request, Decision *decision)
{
    decision->websocket = span_is_caseless(request->upgrade, "websocket");
    request->upgrade = span_of(decision->websocket ? "websocket" : "");
    if (!decision->websocket)
        return true;
    /* Compression would hide a secret from the scrubber. */
    http_head_remove(request, is_websocket_extension);
    return (span_is(request->method, "GET") && !request->has_body) ||
           refuse(&decision->refusal, REFUSAL_MALFORMED,
                  "a request to open a WebSocket must be a GET with no body");
}

static bool check_rules(const Egress *egress, const Judgement *c)
{
    Refusal *refusal = &c->decision->refusal;
    const Endpoint *to = &c->decision->destination;
    if (c->match.whole || c->match.on_route || c->match.readable || c->decision->locked)
        return true;
    if (!egress_has_host(egress, &to->host)) {
        refuse_host(refusal, &to->host, to->port);
        return false;
    }
    if (c->match.narrowed)
        refuse(refusal, REFUSAL_ROUTE, "only some methods and paths of this host are allowed");
    else if (c->match.read_only)
        refuse(refusal, REFUSAL_READ_ONLY, "this host is allowed only for certain downloads");
    else if (egress_tls_tunnel(egress, &to->host, to->port))
        refuse(refusal, REFUSAL_PORT, "on port %u, only TLS is passed to this host; use https",
               to->port);
    else
        refuse(refusal, REFUSAL_PORT, "the host is allowed, but not on port %u", to->port);
    refusal_suggest(refusal, &to->host, to->port);
    return false;
}

static bool is_bound_to_host(const Judgement *c, const Credential *credential)
{
    return host_pattern_covers(&credential->binding->target, &c->decision->destination.host);
}

static bool is_on_route(const HttpHead *request, char *const *routes)
{
    while (*routes && !route_matches(*routes, request->method, target_path(request->target)))
        routes++;
    return *routes != NULL;
}

/* Why this credential may not go with this request, or NULL if it may. */
static const char *scope_problem(const Judgement *c, const Credential *credential)
{
    if (!c->decision->destination.tls)
        return "is only ever sent over TLS";
    if (credential->binding->target.port != c->decision->destination.port)
        return "is only sent to another port of this host";
    if (credential->binding->read_routes &&
        !is_on_route(c->request, credential->binding->read_routes))
        return "is read-only, and is only sent with downloads from its registry";
    if (c->match.narrowed && !c->match.on_route)
        return "is only sent with the methods and paths that the run's rules list for this host";
    return NULL;
}

static bool refuse_foreign(const Judgement *c, const char *where)
{
    return refuse(&c->decision->refusal, REFUSAL_FOREIGN_CREDENTIAL,
                  "this host takes only the run's own credential, and the request has another %s",
                  where);
}

static bool broker_field(const Judgement *c, HttpField *field)
{
    Decision *decision = c->decision;
    if (span_is_caseless(field->name, "cookie"))
        return refuse_foreign(c, "in a cookie");
    const Credential *misplaced = NULL;
    for (guint i = 0; i < c->credentials->len; i++) {
        const Credential *credential = c->credentials->pdata[i];
        g_autoptr(Secret) real =
            is_bound_to_host(c, credential) ? broker_substitute(credential, field->value) : NULL;
        if (real && scope_problem(c, credential)) {
            misplaced = credential;
        } else if (real) {
            field->value = secret_reveal(real);
            decision->credential = credential->binding->name;
            decision->read_only |= credential->binding->read_routes != NULL;
            g_ptr_array_add(decision->real_values, g_steal_pointer(&real));
            return true;
        }
    }
    if (!misplaced)
        return refuse_foreign(c, "in a header field");
    return refuse(&decision->refusal, REFUSAL_CREDENTIAL_SCOPE, "the credential %s %s",
                  misplaced->binding->name, scope_problem(c, misplaced));
}

static bool is_placeholder(const Judgement *c, Span text)
{
    for (guint i = 0; i < c->credentials->len; i++)
        if (span_is(text, ((const Credential *)c->credentials->pdata[i])->binding->placeholder))
            return true;
    return false;
}

/* A placeholder in the query is left as it is, and opens nothing. */
static bool check_query(const Judgement *c)
{
    Span query = target_query(span_of_string(c->decision->target));
    for (Span group; span_take(&query, '&', &group);)
        for (Span value, name; span_take(&group, ';', &value);)
            if (span_take(&value, '=', &name) && value.len > 0 &&
                broker_is_credential_parameter(name) && !is_placeholder(c, value))
                return refuse_foreign(c, "in its query");
    return true;
}

/* Each could make a response hide a secret from the scrubber: by encoding it, or in slices. A
 * server may always ignore Range (RFC 9110 section 14.2), so clients cope. */
static bool shapes_response(Span name)
{
    static const char *const names[] = {"accept-encoding", "range", "if-range", "request-range",
                                        NULL};
    return http_name_in(name, names);
}

void decision_ask_for_plain(HttpHead *request)
{
    http_head_remove(request, shapes_response);
    http_head_add(request, span_of("Accept-Encoding"), span_of("identity"));
}

static bool broker_request(const Judgement *c, HttpHead *request)
{
    Decision *decision = c->decision;
    for (guint i = 0; i < c->credentials->len; i++) {
        const Credential *credential = c->credentials->pdata[i];
        if (!is_bound_to_host(c, credential))
            continue;
        if (!decision->scrubs)
            decision->scrubs = g_ptr_array_new();
        g_ptr_array_add(decision->scrubs, credential->scrub);
    }
    if (!decision->scrubs)
        return true;

    decision->real_values = secret_list_new();
    for (guint i = 0; i < request->fields->len; i++) {
        HttpField *field = http_field(request, i);
        if (field->value.len > 0 && broker_is_credential_field(field->name) &&
            !broker_field(c, field))
            return false;
    }
    decision_ask_for_plain(request);
    return check_query(c);
}

static bool drops_all_but_credentials(Span name)
{
    return read_only_drops(name) && !broker_is_credential_field(name);
}

/* Strips a request that may only download, or refuses it if it could send data. */
static bool keep_to_reading(const Judgement *c, HttpHead *request)
{
    const Endpoint *to = &c->decision->destination;
    if (request->has_body &&
        (span_is(request->method, "GET") || span_is(request->method, "HEAD"))) {
        refuse(&c->decision->refusal, REFUSAL_READ_ONLY,
               "this host is read-only, and the request has a body");
        refusal_suggest(&c->decision->refusal, &to->host, to->port);
        return false;
    }
    if (read_only_asks_other_git_service(request->target))
        return refuse(&c->decision->refusal, REFUSAL_READ_ONLY,
                      "git can only fetch from this host");
    if (c->decision->websocket) {
        refuse(&c->decision->refusal, REFUSAL_READ_ONLY,
               "this host is read-only, and a WebSocket carries data both ways");
        refusal_suggest(&c->decision->refusal, &to->host, to->port);
        return false;
    }
    /* Where the run's own credential may go, the broker judges the fields that could hold it. */
    bool brokered = false;
    for (guint i = 0; i < c->credentials->len; i++)
        brokered |= is_bound_to_host(c, c->credentials->pdata[i]) &&
                    !scope_problem(c, c->credentials->pdata[i]);
    http_head_remove(request, brokered ? drops_all_but_credentials : read_only_drops);
    c->decision->read_only = true;
    return check_query(c) ||
           refuse(&c->decision->refusal, REFUSAL_FOREIGN_CREDENTIAL,
                  "this host is read-only, and the request has a credential in its query");
}

static bool restrict_request(const Egress *egress, const Judgement *c, HttpHead *request)
{
    Decision *decision = c->decision;
    if (c->match.readable)
        return keep_to_reading(c, request);
    if (!c->match.locked)
        return true;
    decision->locked = egress_locked(egress);
    return locked_request_admit(decision->locked, c->match.locked, &decision->destination.host,
                                request, &decision->refusal);
}

bool decision_overrides_route(Span name)
{
    static const char *const names[] = {
        "x-http-method-override", "x-http-method",    "x-method-override", "x-original-url",
        "x-rewrite-url",          "x-forwarded-host", "forwarded",         NULL,
    };
    return http_name_in(name, names);
}

static bool apply_rules(const Egress *egress, const GPtrArray *credentials, HttpHead *request,
                        Decision *decision)
{
    const Endpoint *to = &decision->destination;
    Judgement c = {
        credentials,
        egress_match(egress, &to->host, to->port, request->method, target_path(request->target)),
        decision, request};
    bool in_full = c.match.whole || c.match.on_route;
    if (in_full ? decision->route.operation != DOOR_ELSEWHERE && !keep_to_reading(&c, request)
                : !restrict_request(egress, &c, request))
        return false;
    bool credentials_fit = broker_request(&c, request);
    /* A read-only credential only reads, even on a host that is allowed in full. */
    if (credentials_fit && in_full && decision->read_only && !keep_to_reading(&c, request)) {
        g_clear_pointer(&decision->refusal.allow, g_free);
        return false;
    }
    if (!check_rules(egress, &c)) {
        /* Allowing more would not let this request's credential through. */
        if (!credentials_fit)
            g_clear_pointer(&decision->refusal.allow, g_free);
        return false;
    }
    if (c.match.narrowed)
        http_head_remove(request, decision_overrides_route);
    return credentials_fit;
}

/* A request with the run's bearer token goes to the door. Without that token, a forge can only be
 * read, and only where a network rule allows it. `door_refusal` is the error from door_route(). */
static bool decide_for_forge(const Egress *egress, const GPtrArray *credentials, HttpHead *request,
                             Decision *decision, const GError *door_refusal)
{
    DoorOperation operation = decision->route.operation;
    Refusal *refusal = &decision->refusal;
    g_autofree char *hash = door_request_take_bearer(request);
    if (operation == DOOR_REFUSED)
        return refuse(refusal, REFUSAL_DOOR, "%s", door_refusal->message);
    if (operation != DOOR_PUBLIC && hash && decision->destination.tls) {
        decision->bearer_hash = g_steal_pointer(&hash);
        decision->read_only = true;
        return door_request_prepare(request, operation, refusal);
    }
    if (operation != DOOR_PUBLIC && operation != DOOR_FETCH && operation != DOOR_REST)
        return refuse(refusal, REFUSAL_DOOR,
                      "the request lacks the token that Postern gives git and gh in this run; use "
                      "git or gh, and leave their credentials as they are (rule bearer)");
    if (apply_rules(egress, credentials, request, decision))
        return true;
    if (door_refusal && (refusal->kind == REFUSAL_READ_ONLY || refusal->kind == REFUSAL_ROUTE)) {
        char *allow = g_steal_pointer(&refusal->allow);
        refuse(refusal, REFUSAL_DOOR, "%s", door_refusal->message);
        refusal->allow = allow;
    }
    return false;
}

bool decide_request(const Egress *egress, const Access *access, const GPtrArray *credentials,
                    const Endpoint *arrival, HttpHead *request, Decision *decision)
{
    *decision = (Decision){.destination = *arrival, .target = g_string_new(NULL)};
    if (!read_host(arrival, request, decision) || !read_target(request, decision) ||
        !read_upgrade(request, decision))
        return false;
    request->authority = span_of(decision->authority);
    request->target = span_of_string(decision->target);

    const Endpoint *to = &decision->destination;
    g_autoptr(GError) door_refusal = NULL;
    decision->route = access ? door_route(access, &to->host, to->port, request->method,
                                          request->target, &door_refusal)
                             : (DoorRoute){DOOR_ELSEWHERE};
    return decision->route.operation == DOOR_ELSEWHERE
               ? apply_rules(egress, credentials, request, decision)
               : decide_for_forge(egress, credentials, request, decision, door_refusal);
}

void decide_request_trailers(const Decision *decision, HttpHead *trailers)
{
    http_head_remove(trailers, decision->read_only ? read_only_drops : decision_overrides_route);
    if (decision->scrubs)
        http_head_remove(trailers, broker_is_credential_field);
}

/* The response fields that the sandbox does not get from a host with a credential. A cookie that
 * the real credential earned is as good as the credential, and ranges are not served. */
static bool is_withheld(Span name)
{
    return span_is_caseless(name, "set-cookie") || span_is_caseless(name, "accept-ranges");
}

static bool check_switch(Decision *decision, HttpHead *response)
{
    bool extended = false;
    for (guint i = 0; i < response->fields->len; i++)
        extended |= is_websocket_extension(http_field(response, i)->name);
    if (!decision->websocket || !span_is_caseless(response->upgrade, "websocket") || extended)
        return refuse(&decision->refusal, REFUSAL_UPSTREAM_FAILED,
                      "the server switched protocols, or turned on a WebSocket extension, unasked");
    response->upgrade = span_of("websocket");
    return true;
}

bool decide_response(Decision *decision, HttpHead *response)
{
    if (response->status == 101 && !check_switch(decision, response))
        return false;
    if (decision->locked)
        locked_request_answered(decision->locked, response);
    if (!decision->scrubs)
        return true;
    if (response->has_body && response->status == 206)
        return refuse(&decision->refusal, REFUSAL_UNSCRUBBABLE,
                      "the server sent a partial response unasked, which cannot be checked for "
                      "the credential");
    scrub_text(decision->scrubs, response->storage);
    http_head_remove(response, is_withheld);
    return true;
}

void decision_clear(Decision *decision)
{
    g_string_free(decision->target, TRUE);
    g_free(decision->authority);
    g_free(decision->gateway_authority);
    g_free(decision->bearer_hash);
    refusal_clear(&decision->refusal);
    g_clear_pointer(&decision->real_values, g_ptr_array_unref);
    g_clear_pointer(&decision->scrubs, g_ptr_array_unref);
}
