#include "edge/front/dns.h"

enum {
    HEADER_BYTES = 12,
    LABEL_BYTES_MAX = 63, /* larger counts are pointers, which a lone question has no use for */
    TYPE_A = 1,
    CLASS_IN = 1,
    TTL_SECONDS = 60,

    FLAG_RESPONSE = 0x8000,
    FLAG_OPCODE = 0x7800,
    FLAG_AUTHORITATIVE = 0x0400,
    FLAG_RECURSION_DESIRED = 0x0100,
    FLAG_RECURSION_AVAILABLE = 0x0080,
    CODE_FORMAT_ERROR = 1,
    CODE_NO_SUCH_NAME = 3,
    POINTER_TO_QUESTION = 0xc000 | HEADER_BYTES,
};

static unsigned get16(const char *at)
{
    return (unsigned)(guchar)at[0] << 8 | (guchar)at[1];
}

static char *put16(char *at, unsigned value)
{
    at[0] = (char)(value >> 8);
    at[1] = (char)value;
    return at + 2;
}

static bool take_name(Span *in, char *name)
{
    for (size_t used = 0; in->len > 0;) {
        size_t len = (guchar)in->data[0];
        if (len > LABEL_BYTES_MAX || len >= in->len || used + len + 1 > DNS_NAME_BYTES_MAX)
            return false;
        Span label = {in->data + 1, len};
        *in = span_skip(*in, len + 1);
        if (len == 0) {
            name[used > 0 ? used - 1 : 0] = '\0';
            return true;
        }
        for (size_t i = 0; i < len; i++) {
            char byte = label.data[i];
            name[used++] = (char)(g_ascii_isgraph(byte) && byte != '.' ? byte : '?');
        }
        name[used++] = '.';
    }
    return false;
}

DnsKind dns_parse_query(Span message, DnsQuery *query)
{
    *query = (DnsQuery){DNS_IGNORE};
    if (message.len < HEADER_BYTES || get16(message.data + 2) & FLAG_RESPONSE)
        return query->kind;
    query->header = (Span){message.data, HEADER_BYTES};
    query->kind = DNS_MALFORMED;

    /* What follows the question, such as an EDNS record, is ignored (RFC 6891 section 7). */
    Span body = span_skip(message, HEADER_BYTES);
    Span rest = body;
    if (get16(message.data + 2) & FLAG_OPCODE || get16(message.data + 4) != 1 ||
        !take_name(&rest, query->name) || rest.len < 4)
        return query->kind;
    query->wants_v4 = get16(rest.data) == TYPE_A && get16(rest.data + 2) == CLASS_IN;
    query->question = (Span){body.data, body.len - rest.len + 4};
    return query->kind = DNS_QUESTION;
}

size_t dns_write_reply(const DnsQuery *query, uint32_t address, char reply[DNS_REPLY_BYTES_MAX])
{
    if (query->kind == DNS_IGNORE)
        return 0;
    bool asked = query->kind == DNS_QUESTION;
    bool answered = asked && address && query->wants_v4;
    unsigned flags = get16(query->header.data + 2) & (FLAG_OPCODE | FLAG_RECURSION_DESIRED);
    flags |= FLAG_RESPONSE | FLAG_AUTHORITATIVE | FLAG_RECURSION_AVAILABLE;
    if (!asked || !address)
        flags |= asked ? CODE_NO_SUCH_NAME : CODE_FORMAT_ERROR;

    const unsigned header[] = {get16(query->header.data), flags, asked, answered, 0, 0};
    const unsigned answer[] = {
        POINTER_TO_QUESTION, TYPE_A, CLASS_IN, 0, TTL_SECONDS, 4, address >> 16, address & 0xffff,
    };
    char *at = reply;
    for (size_t i = 0; i < G_N_ELEMENTS(header); i++)
        at = put16(at, header[i]);
    if (asked)
        at = mempcpy(at, query->question.data, query->question.len);
    for (size_t i = 0; answered && i < G_N_ELEMENTS(answer); i++)
        at = put16(at, answer[i]);
    return (size_t)(at - reply);
}
