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
} OpenTunnel;

static void record(OpenTunnel *self, const Refusal *refusal)
{
    decision_log_add_outcome(self->proxy->log,
                             &(DecisionLogEntry){.host = self->host.text,
                                                 .port = self->tunnel->target.port,
                                                 .tunnel = tunnel_kind_name(self->tunnel->kind),
                                                 .refusal = refusal},
                             &self->recorded);
}

/* Both ends learn of a failure by a reset, so that neither takes a part for the whole. */
static void end(OpenTunnel *self, bool clean)
{
    if (!clean) {
        wire_reset(self->client);
        if (self->server)
            wire_reset(self->server);
    }
    wire_free(self->client);
    wire_free(self->server);
    g_free(self);
}

/* Copies one direction. Returns WIRE_EOF once the end of that direction has been passed on. Nothing
 * is read while output waits, so a slow reader holds the sender back. */
static WireResult pump(Wire *from, Wire *to)
{
    for (;;) {
        Span data = wire_input(from);
        wire_write(to, data);
        wire_consume(from, data.len);
        WireResult result = wire_flush(to);
        /* The peer has gone. The other direction finds that out, after it has read what the peer
         * sent. */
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
    OpenTunnel *self = owner;
    if (!self->server)
        return;
    WireResult up = pump(self->client, self->server);
    WireResult down = pump(self->server, self->client);
    bool failed = up == WIRE_FAILED || down == WIRE_FAILED || wire_timed_out(self->client) ||
                  (up == WIRE_WAIT && wire_peer_state(self->client) == WIRE_FAILED);
    if (wire_timed_out(self->client)) {
        g_auto(Refusal) refusal = {0};
        refuse(&refusal, REFUSAL_CUT_OFF, "%s", SILENCE_PROBLEM);
        record(self, &refusal);
    }
    if (failed || (up == WIRE_EOF && down == WIRE_EOF))
        end(self, !failed);
    else
        wire_set_deadline(self->client, FRONT_SILENCE_SECONDS);
}

static void on_dialled(void *owner, Wire *wire, const Refusal *refusal)
{
    OpenTunnel *self = owner;
    record(self, wire ? NULL : refusal);
    self->server = wire;
    if (!wire) {
        end(self, false);
        return;
    }
    wire_set_deadline(wire, 0);
    wire_set_owner(wire, on_wire, self);
}

void tunnel_serve(Proxy *proxy, Wire *wire, const Tunnel *tunnel, const Host *host)
{
    OpenTunnel *self = g_new(OpenTunnel, 1);
    *self = (OpenTunnel){proxy, tunnel, *host, wire};
    if (!tunnel_is_remote(tunnel))
        self->host = tunnel->kind == TUNNEL_PUBLISH ? (Host){"(published)"} : (Host){"localhost"};
    wire_set_deadline(wire, 0);
    wire_set_owner(wire, on_wire, self);
    dial_tunnel(proxy, tunnel, host, on_dialled, self);
}
