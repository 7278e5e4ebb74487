/* The writing half of h1.h. It checks nothing: a head comes from one of the parsers, or from
 * Postern's own code. */
#include "http/h1.h"

static void put(GString *out, Span text)
{
    if (text.len > 0)
        g_string_append_len(out, text.data, (gssize)text.len);
}

static void put_number(GString *out, uint64_t number, unsigned base)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = "0123456789abcdef"[number % base];
    while (number /= base);
    put(out, (Span){digits + at, sizeof digits - at});
}

static void put_field(GString *out, Span name, Span value)
{
    size_t at = out->len;
    g_string_set_size(out, at + name.len + value.len + 4);
    char *end = mempcpy(out->str + at, name.data, name.len);
    end = mempcpy(end, ": ", 2);
    end = mempcpy(end, value.data, value.len);
    mempcpy(end, "\r\n", 2);
}

static void put_fields(GString *out, const HttpHead *head)
{
    for (guint i = 0; i < head->fields->len; i++)
        put_field(out, http_field(head, i)->name, http_field(head, i)->value);
}

static void finish_head(GString *out, const HttpHead *head, H1Framing framing)
{
    put_fields(out, head);
    if (framing.chunked) {
        put(out, span_of("Transfer-Encoding: chunked\r\n"));
    } else if (head->length != HTTP_LENGTH_UNKNOWN) {
        put(out, span_of("Content-Length: "));
        put_number(out, (uint64_t)head->length, 10);
        put(out, span_of("\r\n"));
    }
    if (framing.upgrade) {
        put_field(out, span_of("Upgrade"), head->upgrade);
        framing.connection = "Upgrade";
    }
    if (framing.connection)
        put_field(out, span_of("Connection"), span_of(framing.connection));
    put(out, span_of("\r\n"));
}

void h1_write_request(GString *out, const HttpHead *head)
{
    put(out, head->method);
    g_string_append_c(out, ' ');
    put(out, head->target);
    put(out, span_of(" HTTP/1.1\r\n"));
    put_field(out, span_of("Host"), head->authority);
    if (head->takes_trailers && head->upgrade.len == 0)
        put(out, span_of("TE: trailers\r\nConnection: TE\r\n"));
    finish_head(out, head,
                (H1Framing){.chunked = head->has_body && head->length == HTTP_LENGTH_UNKNOWN,
                            .upgrade = head->upgrade.len > 0});
}

void h1_write_response(GString *out, const HttpHead *head, H1Framing framing)
{
    put(out, span_of("HTTP/1.1 "));
    put_number(out, head->status, 10);
    g_string_append_c(out, ' ');
    put(out, head->reason);
    put(out, span_of("\r\n"));
    finish_head(out, head, framing);
}

void h1_write_chunk_size(GString *out, size_t len)
{
    put_number(out, len, 16);
    put(out, span_of("\r\n"));
}

void h1_write_last_chunk(GString *out, const HttpHead *trailers)
{
    put(out, span_of("0\r\n"));
    if (trailers)
        put_fields(out, trailers);
    put(out, span_of("\r\n"));
}
