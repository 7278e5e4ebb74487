#include "edge/back/dial.h"

#include "base/fd.h"
#include "edge/back/inner_sockets.h"
#include "edge/back/parent.h"
#include "edge/back/resolver.h"
#include "edge/transport/tls.h"

#include <netinet/tcp.h>

enum {
    CONNECT_SECONDS = 20,
    CONNECT_SECONDS_WITH_FALLBACK = 3,
    HANDSHAKE_SECONDS = 20,
    PARENT_SECONDS = 60,
    ATTEMPTS_MAX = 8,
    KEEPALIVE_SECONDS = 45, /* keeps a quiet stream's place in a NAT, and finds a dead peer */
};

struct Dial {
    Proxy *proxy;
    GList in_proxy;
    Endpoint destination;
    EgressNextHop hop;
    H1Parser parser; /* for a parent proxy's answer */
    DialDone done;
    void *owner;
    Lookup *lookup;
    Address addresses[ATTEMPTS_MAX];
    size_t address_count;
    size_t attempts;
    Wire *wire;
    Refusal refusal; /* why the last attempt failed */
};

static void try_next_address(Dial *dial);

void dial_cancel(Dial *dial)
{
    if (dial->in_proxy.data)
        g_queue_unlink(&dial->proxy->dials, &dial->in_proxy);
    if (dial->lookup)
        lookup_cancel(dial->lookup);
    wire_free(dial->wire);
    refusal_clear(&dial->refusal);
    g_free(dial);
}

static void finish(Dial *dial)
{
    dial->done(dial->owner, g_steal_pointer(&dial->wire), &dial->refusal);
    dial_cancel(dial);
}

static void note_failure(Dial *dial, const char *step, const char *problem)
{
    if (dial->hop.parent)
        refuse(&dial->refusal, REFUSAL_UPSTREAM_FAILED, "through the proxy in $%s: %s: %s",
               dial->hop.parent->variable, step, problem);
    else
        refuse(&dial->refusal, REFUSAL_UPSTREAM_FAILED, "%s: %s", step, problem);
}

static const char *problem_of(const Wire *wire)
{
    return wire_timed_out(wire) ? "timed out" : wire_problem(wire);
}

static void on_handshake(void *owner)
{
    Dial *dial = owner;
    WireResult result = wire_timed_out(dial->wire) ? WIRE_FAILED : wire_handshake(dial->wire);
    if (result == WIRE_WAIT)
        return;
    if (result == WIRE_OK) {
        finish(dial);
        return;
    }
    long verdict = SSL_get_verify_result(wire_tls(dial->wire));
    if (verdict == X509_V_OK)
        note_failure(dial, "the TLS handshake failed", problem_of(dial->wire));
    else
        refuse(&dial->refusal, REFUSAL_UPSTREAM_CERTIFICATE,
               "the server's certificate is not trusted (%s); for a private CA, add "
               "--upstream-ca FILE",
               X509_verify_cert_error_string(verdict));
    g_clear_pointer(&dial->wire, wire_free);
    finish(dial);
}

static void start_tls(Dial *dial)
{
    g_autoptr(GError) error = NULL;
    SSL *ssl = tls_connect(dial->proxy->tls, &dial->destination.host, &error);
    if (!ssl) {
        note_failure(dial, "cannot connect", error->message);
        g_clear_pointer(&dial->wire, wire_free);
        finish(dial);
        return;
    }
    if (dial->destination.offer_h2)
        tls_offer_h2(ssl);
    wire_start_tls(dial->wire, ssl);
    wire_set_deadline(dial->wire, HANDSHAKE_SECONDS);
    wire_set_owner(dial->wire, on_handshake, dial);
}

static void reach_server(Dial *dial)
{
    if (dial->destination.tls)
        start_tls(dial);
    else
        finish(dial);
}

static H1Event read_parent(Dial *dial)
{
    for (;;) {
        Span in = wire_input(dial->wire);
        H1Event event = parent_take_answer(dial->hop.parent, &dial->parser, &in, &dial->refusal);
        wire_consume(dial->wire, wire_input(dial->wire).len - in.len);
        /* Bytes behind the proxy's answer would later pass for the verified server's. */
        if (event == H1_HEAD && in.len > 0 && dial->destination.tls) {
            note_failure(dial, "the TLS handshake failed",
                         "the proxy sent data before the handshake began");
            return H1_INVALID;
        }
        if (event != H1_NEED_MORE)
            return event;
        bool usable = !wire_timed_out(dial->wire) && wire_flush(dial->wire) != WIRE_FAILED;
        WireResult result = usable ? wire_fill(dial->wire) : WIRE_FAILED;
        if (result == WIRE_WAIT)
            return H1_NEED_MORE;
        if (result != WIRE_OK) {
            note_failure(dial, "no answer came", problem_of(dial->wire));
            return H1_INVALID;
        }
    }
}

static void on_parent(void *owner)
{
    Dial *dial = owner;
    H1Event event = read_parent(dial);
    if (event == H1_HEAD) {
        reach_server(dial);
    } else if (event == H1_INVALID) {
        g_clear_pointer(&dial->wire, wire_free);
        finish(dial);
    }
}

static void ask_parent(Dial *dial)
{
    const char *login = dial->hop.parent->login;
    parent_write_request(wire_output(dial->wire), &dial->destination.host, dial->destination.port,
                         login ? secret_list_find(dial->proxy->secrets, login) : NULL);
    wire_set_deadline(dial->wire, PARENT_SECONDS);
    wire_set_owner(dial->wire, on_parent, dial);
}

static void on_connecting(void *owner)
{
    Dial *dial = owner;
    WireResult result = wire_timed_out(dial->wire) ? WIRE_FAILED : wire_connected(dial->wire);
    if (result == WIRE_FAILED) {
        note_failure(dial, "cannot connect", problem_of(dial->wire));
        g_clear_pointer(&dial->wire, wire_free);
        try_next_address(dial);
    } else if (result == WIRE_OK && dial->hop.parent) {
        ask_parent(dial);
    } else if (result == WIRE_OK) {
        reach_server(dial);
    }
}

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

/* False with errno on failure. */
static bool begin_connect(int fd, Address address, uint16_t port)
{
    bool v4 = address.any.sa_family == AF_INET;
    *(v4 ? &address.v4.sin_port : &address.v6.sin6_port) = htons(port);
    return set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1) &&
           set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1) &&
           set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS) &&
           (connect(fd, &address.any, v4 ? sizeof address.v4 : sizeof address.v6) == 0 ||
            errno == EINPROGRESS);
}

static void try_next_address(Dial *dial)
{
    while (dial->attempts < dial->address_count) {
        Address address = dial->addresses[dial->attempts++];
        AUTO_CLOSE int fd =
            socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd >= 0 && begin_connect(fd, address, dial->hop.port)) {
            dial->wire = wire_new(dial->proxy->base, take_fd(&fd));
            wire_set_owner(dial->wire, on_connecting, dial);
            wire_set_deadline(dial->wire, dial->attempts < dial->address_count
                                              ? CONNECT_SECONDS_WITH_FALLBACK
                                              : CONNECT_SECONDS);
            return;
        }
        /* An earlier cause says more than that this machine has no route for IPv6. */
        if (dial->attempts == 1)
            note_failure(dial, "cannot connect", g_strerror(errno));
    }
    finish(dial);
}

/* The next address of `family` that may be used, from *at on; NULL if there is none. */
static const Address *next_usable(const Dial *dial, const GArray *found, int family, guint *at)
{
    while (*at < found->len) {
        const Address *address = &g_array_index(found, Address, (*at)++);
        if (address->any.sa_family == family &&
            (dial->hop.named_by_operator || address_class(address) == ADDRESS_PUBLIC))
            return address;
    }
    return NULL;
}

/* IPv4 and IPv6 take turns, so that a broken one costs one attempt (RFC 8305 section 4). */
static void choose_addresses(Dial *dial, const GArray *found)
{
    guint next[2] = {0, 0};
    for (size_t turn = 0; turn < (size_t)2 * found->len && dial->address_count < ATTEMPTS_MAX;
         turn++) {
        const Address *address =
            next_usable(dial, found, turn % 2 ? AF_INET6 : AF_INET, &next[turn % 2]);
        if (address)
            dial->addresses[dial->address_count++] = *address;
    }
}

static void on_resolved(void *owner, const GArray *found, const char *problem)
{
    Dial *dial = owner;
    const Endpoint *to = &dial->destination;
    dial->lookup = NULL;
    choose_addresses(dial, found);
    if (dial->hop.parent && dial->hop.parent->problem)
        refuse(&dial->refusal, REFUSAL_PARENT_PROXY, "%s", dial->hop.parent->problem);
    else if (found->len == 0)
        note_failure(dial, "cannot look up the host", problem);
    else if (dial->address_count == 0)
        refuse(&dial->refusal, REFUSAL_PRIVATE_ADDRESS,
               "the host has a %s address; if that is meant, add --connect-to %s:%u::",
               address_class_name(address_class(&g_array_index(found, Address, 0))), to->host.text,
               to->port);
    try_next_address(dial);
}

static Dial *dial_remote(Proxy *proxy, Scheme scheme, const Endpoint *destination, DialDone done,
                         void *owner)
{
    Dial *dial = g_new(Dial, 1);
    *dial = (Dial){.proxy = proxy, .destination = *destination, .done = done, .owner = owner};
    dial->in_proxy.data = dial;
    g_queue_push_tail_link(&proxy->dials, &dial->in_proxy);
    dial->hop = egress_next_hop(proxy->egress, scheme, &dial->destination.host, destination->port);
    const BaseUrl *gateway =
        egress_gateway_at(proxy->egress, &destination->host, destination->port);
    if (gateway && gateway->has_alias) {
        dial->destination =
            (Endpoint){gateway->node, gateway->port, gateway->tls, destination->offer_h2};
        /* A key may go here without TLS, so no DNS answer may choose the address. */
        if (gateway->is_loopback && !gateway->is_address) {
            dial->lookup = resolver_look_up_loopback(proxy->resolver, on_resolved, dial);
            return dial;
        }
    }
    dial->lookup = resolver_look_up(dial->hop.parent ? proxy->parent_resolver : proxy->resolver,
                                    dial->hop.node, on_resolved, dial);
    return dial;
}

Dial *dial_start(Proxy *proxy, const Endpoint *destination, DialDone done, void *owner)
{
    return dial_remote(proxy, destination->tls ? SCHEME_TLS : SCHEME_HTTP, destination, done,
                       owner);
}

static void on_turn(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *dial)
{
    try_next_address(dial);
}

static void on_inner_socket(void *owner, int fd, int cause)
{
    Dial *dial = owner;
    if (fd < 0)
        note_failure(dial, "cannot connect", g_strerror(cause));
    else
        dial->wire = wire_new(dial->proxy->base, fd);
    finish(dial);
}

void dial_tunnel(Proxy *proxy, const Tunnel *tunnel, const Host *host, DialDone done, void *owner)
{
    if (tunnel_is_remote(tunnel)) {
        dial_remote(proxy, tunnel->kind == TUNNEL_TLS ? SCHEME_TLS : SCHEME_TCP,
                    &(Endpoint){*host, tunnel->target.port}, done, owner);
        return;
    }
    Dial *dial = g_new(Dial, 1);
    *dial = (Dial){.proxy = proxy, .hop.port = tunnel->target.port, .done = done, .owner = owner};
    if (tunnel->kind == TUNNEL_PUBLISH) {
        inner_sockets_ask(proxy->inner_sockets, tunnel->target.port, on_inner_socket, dial);
        return;
    }
    address_parse("127.0.0.1", &dial->addresses[dial->address_count++]);
    address_parse("::1", &dial->addresses[dial->address_count++]);
    event_base_once(proxy->base, -1, EV_TIMEOUT, on_turn, dial, NULL);
}

void dial_abandon_all(Proxy *proxy)
{
    for (Dial *dial; (dial = g_queue_peek_head(&proxy->dials));) {
        note_failure(dial, "cannot connect", "the run ended first");
        g_clear_pointer(&dial->wire, wire_free);
        finish(dial);
    }
}
