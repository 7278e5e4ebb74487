#include "edge/front/inbound.h"

#include "edge/decision_log.h"
#include "edge/front/front_h1.h"
#include "edge/front/front_h2.h"
#include "edge/front/tunnel.h"
#include "edge/transport/client_hello.h"
#include "edge/transport/tls.h"

enum {
    GREETING_SECONDS = 20
};

typedef struct {
    Proxy *proxy;
    Wire *wire;
    Endpoint arrival;
    const Tunnel *tunnel;
} Inbound;

/* Logs a client that rejected the edge's certificate. Such clients tend to retry in silence. */
static void note_distrust(const Inbound *inbound)
{
    int reason = wire_tls_reason(inbound->wire);
    if (reason != SSL_R_TLSV1_ALERT_UNKNOWN_CA && reason != SSL_R_SSLV3_ALERT_BAD_CERTIFICATE &&
        reason != SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN)
        return;
    g_auto(Refusal) refusal = {0};
    refuse(&refusal, REFUSAL_UNTRUSTED_BY_CLIENT,
           "the program does not trust the sandbox's CA; have it read $SSL_CERT_FILE");
    decision_log_add(inbound->proxy->log, &(DecisionLogEntry){.host = inbound->arrival.host.text,
                                                              .port = inbound->arrival.port,
                                                              .refusal = &refusal});
}

/* The hello stays in the socket, for OpenSSL or for the server. */
static WireResult find_tunnel(Inbound *inbound)
{
    char bytes[HELLO_BYTES_MAX];
    size_t len = 0;
    WireResult peeked = wire_peek(inbound->wire, bytes, sizeof bytes, &len);
    if (peeked != WIRE_OK)
        return peeked;
    Endpoint *arrival = &inbound->arrival;
    HelloResult result = client_hello_read((Span){bytes, len}, &arrival->host);
    if (result == HELLO_NEED_MORE)
        return WIRE_WAIT;
    if (result == HELLO_WHOLE) {
        inbound->tunnel = egress_tls_tunnel(inbound->proxy->egress, &arrival->host, arrival->port);
        return WIRE_OK;
    }
    g_auto(Refusal) refusal = {0};
    refuse(&refusal, REFUSAL_MALFORMED, "the TLS ClientHello is malformed, ambiguous or too large");
    decision_log_add(inbound->proxy->log,
                     &(DecisionLogEntry){.host = "", .port = arrival->port, .refusal = &refusal});
    return WIRE_FAILED;
}

static WireResult choose_scheme(Inbound *inbound)
{
    char first = 0;
    WireResult result = wire_peek(inbound->wire, &first, 1, &(size_t){0});
    if (result != WIRE_OK || first != SSL3_RT_HANDSHAKE)
        return result;
    if (egress_tls_tunnel(inbound->proxy->egress, NULL, inbound->arrival.port))
        result = find_tunnel(inbound);
    if (result != WIRE_OK || inbound->tunnel)
        return result;
    GError *error = NULL;
    SSL *ssl = tls_accept(inbound->proxy->tls, &error);
    if (!ssl) {
        proxy_fail(inbound->proxy, error);
        return WIRE_FAILED;
    }
    wire_start_tls(inbound->wire, ssl);
    inbound->arrival.tls = true;
    return WIRE_OK;
}

static WireResult greet(Inbound *inbound)
{
    WireResult result = inbound->arrival.tls ? WIRE_OK : choose_scheme(inbound);
    if (!inbound->arrival.tls)
        return result;
    result = wire_handshake(inbound->wire);
    tls_server_name(wire_tls(inbound->wire), &inbound->arrival.host);
    if (result == WIRE_FAILED)
        note_distrust(inbound);
    return result;
}

static void on_wire(void *owner)
{
    Inbound *inbound = owner;
    WireResult result = wire_timed_out(inbound->wire) ? WIRE_FAILED : greet(inbound);
    if (result == WIRE_WAIT)
        return;
    if (inbound->tunnel)
        tunnel_serve(inbound->proxy, inbound->wire, inbound->tunnel, &inbound->arrival.host);
    else if (result == WIRE_OK && tls_chose_h2(wire_tls(inbound->wire)))
        front_h2_serve(inbound->proxy, &inbound->arrival, inbound->wire);
    else if (result == WIRE_OK)
        front_h1_serve(inbound->proxy, &inbound->arrival, inbound->wire);
    else
        wire_free(inbound->wire);
    g_free(inbound);
}

void inbound_serve(Proxy *proxy, Wire *wire, uint16_t port)
{
    Inbound *inbound = g_new(Inbound, 1);
    *inbound = (Inbound){proxy, wire, {.port = port}};
    wire_set_deadline(wire, GREETING_SECONDS);
    wire_wait_for_reader(wire, FRONT_SILENCE_SECONDS);
    wire_set_owner(wire, on_wire, inbound);
}
