#include "edge/front/tunnel.h"

#include "edge/back/dial.h"
#include "edge/decision_log.h"
#include "edge/exchange.h"

typedef struct {
    Proxy *proxy;
    const Tunnel *tunnel;
    Host host;
    Wire *client;
    Wire *server;
    bool recorded;
} Relay;

static void record(Relay *relay, const Refusal *refusal)
{
    journal_add_outcome(relay->proxy->journal,
                        &(JournalEntry){.host = relay->host.text,
                                        .port = relay->tunnel->target.port,
                                        .tunnel = tunnel_kind_name(relay->tunnel->kind),
                                        .refusal = refusal},
                        &relay->recorded);
}

/* Both ends learn of a failure by a reset, so that neither takes a part for the whole. */
static void end(Relay *relay, bool clean)
{
    if (!clean) {
        wire_reset(relay->client);
        if (relay->server)
            wire_reset(relay->server);
    }
    wire_free(relay->client);
    wire_free(relay->server);
    g_free(relay);
}

/* One direction. WIRE_EOF once its end has been passed on. Nothing is read while some output waits,
 * so a slow reader holds the sender back. */
static WireResult pump(Wire *from, Wire *to)
{
    for (;;) {
        Span data = wire_input(from);
        wire_write(to, data);
        wire_consume(from, data.len);
        WireResult result = wire_flush(to);
        /* The peer has gone. The other direction finds that out, after the peer's last words. */
        if (result == WIRE_FAILED)
            return WIRE_EOF;
        if (result == WIRE_OK)
            result = wire_fill(from);
        if (result == WIRE_EOF)
            wire_shut(to, true);
        if (result != WIRE_OK)
            return result;
    }
}

static void on_wire(void *owner)
{
    Relay *relay = owner;
    if (!relay->server)
        return;
    WireResult up = pump(relay->client, relay->server);
    WireResult down = pump(relay->server, relay->client);
    bool failed = up == WIRE_FAILED || down == WIRE_FAILED || wire_is_late(relay->client) ||
                  (up == WIRE_WAIT && wire_peer_state(relay->client) == WIRE_FAILED);
    if (wire_is_late(relay->client)) {
        g_auto(Refusal) refusal = {0};
        refuse(&refusal, REFUSAL_CUT_OFF, "%s", SILENCE_PROBLEM);
        record(relay, &refusal);
    }
    if (failed || (up == WIRE_EOF && down == WIRE_EOF))
        end(relay, !failed);
    else
        wire_set_deadline(relay->client, FRONT_SILENCE_SECONDS);
}

static void on_dialled(void *owner, Wire *wire, const Refusal *refusal)
{
    Relay *relay = owner;
    record(relay, wire ? NULL : refusal);
    relay->server = wire;
    if (!wire) {
        end(relay, false);
        return;
    }
    wire_set_deadline(wire, 0);
    wire_set_owner(wire, on_wire, relay);
}

void relay_serve(Proxy *proxy, Wire *wire, const Tunnel *tunnel, const Host *host)
{
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){proxy, tunnel, *host, wire};
    if (!tunnel_is_remote(tunnel))
        relay->host = tunnel->kind == TUNNEL_PUBLISH ? (Host){"(published)"} : (Host){"localhost"};
    wire_set_deadline(wire, 0);
    wire_set_owner(wire, on_wire, relay);
    dial_tunnel(proxy, tunnel, host, on_dialled, relay);
}
