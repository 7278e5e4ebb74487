#include "edge/front/dns_server.h"

#include "edge/decision_log.h"
#include "policy/egress/ports.h"

enum {
    STREAM_IDLE_SECONDS = 10,
    LENGTH_BYTES = 2,
};

typedef struct {
    Proxy *proxy;
    Wire *wire;
} Stream;

static uint32_t look_up(Proxy *proxy, const char *name)
{
    Host host;
    bool valid = host_parse(span_of(name), &host) == HOST_NAME;
    uint32_t address = valid ? ports_address_of(proxy->egress, &host) : 0;
    if (address)
        return address;
    g_auto(Refusal) refusal = {0};
    if (valid)
        refuse_host(&refusal, &host, PORT_HTTPS);
    else
        refuse(&refusal, REFUSAL_MALFORMED, "the name that was looked up is not a host name");
    decision_log_add(proxy->log,
                     &(DecisionLogEntry){.host = valid ? host.text : name, .refusal = &refusal});
    return 0;
}

size_t dns_server_answer(Proxy *proxy, Span message, char reply[DNS_REPLY_BYTES_MAX])
{
    DnsQuery query;
    bool asks = dns_parse_query(message, &query) == DNS_QUESTION;
    return dns_write_reply(&query, asks ? look_up(proxy, query.name) : 0, reply);
}

/* False if no whole message has come. */
static bool answer_next(Stream *stream)
{
    Span in = wire_input(stream->wire);
    if (in.len < LENGTH_BYTES)
        return false;
    Span message = {in.data + LENGTH_BYTES, (size_t)(guchar)in.data[0] << 8 | (guchar)in.data[1]};
    if (in.len < LENGTH_BYTES + message.len)
        return false;
    char reply[LENGTH_BYTES + DNS_REPLY_BYTES_MAX];
    size_t len = dns_server_answer(stream->proxy, message, reply + LENGTH_BYTES);
    reply[0] = (char)(len >> 8);
    reply[1] = (char)len;
    if (len > 0)
        wire_write(stream->wire, (Span){reply, LENGTH_BYTES + len});
    wire_consume(stream->wire, LENGTH_BYTES + message.len);
    wire_set_deadline(stream->wire, STREAM_IDLE_SECONDS);
    return true;
}

static void on_wire(void *owner)
{
    Stream *stream = owner;
    WireResult result = wire_timed_out(stream->wire) ? WIRE_FAILED : WIRE_OK;
    while (result == WIRE_OK && (result = wire_flush(stream->wire)) == WIRE_OK)
        if (!answer_next(stream))
            result = wire_fill(stream->wire);
    if (result == WIRE_WAIT)
        return;
    wire_free(stream->wire);
    g_free(stream);
}

void dns_server_serve(Proxy *proxy, Wire *wire)
{
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){proxy, wire};
    wire_set_deadline(wire, STREAM_IDLE_SECONDS);
    wire_set_owner(wire, on_wire, stream);
}
