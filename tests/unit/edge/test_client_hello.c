#include "../base/rows.h"
#include "edge/transport/client_hello.h"

#define BYTES(text)            \
    {                          \
        text, sizeof(text) - 1 \
    }
#define NAMED(six) "\0\0\0\13\0\11\0\0\6" six
#define ENCRYPTED_HELLO "\376\15\0\1x"

typedef struct {
    const char *name;
    Span extensions;
    const char *host; /* NULL if the hello is refused */
    size_t padding;
    size_t record_bytes;
    Span after; /* in the same record */
} Row;

static const Row rows[] = {
    {"plain", BYTES(NAMED("A.test")), "a.test"},
    {"no name", BYTES(""), ""},
    {"address", BYTES(NAMED("0x7f.1")), ""},
    {"outer name", BYTES(ENCRYPTED_HELLO NAMED("a.test")), "a.test"},
    {"two names", BYTES(NAMED("a.test") NAMED("b.test"))},
    {"two names in a list", BYTES("\0\0\0\12\0\10\0\0\1a\0\0\1b")},
    {"another extension twice", BYTES(ENCRYPTED_HELLO NAMED("a.test") ENCRYPTED_HELLO)},
    {"another type of name", BYTES("\0\0\0\6\0\4\1\0\1a")},
    {"empty name", BYTES("\0\0\0\5\0\3\0\0\0")},
    {"NUL", BYTES(NAMED("a.t\0.b"))},
    {"zone", BYTES(NAMED("a.t%lo"))},
    {"cut extension", BYTES(NAMED("a.test") "\0\1\0\1")},
    {"bytes after the message", BYTES(NAMED("a.test")), .after = BYTES("\1")},
    {"most records", BYTES(NAMED("a.test") "\0\1\0\76"), "a.test", 62, 2},
    {"too many records", BYTES(NAMED("a.test") "\0\1\0\77"), NULL, 63, 2},
    {"largest", BYTES(NAMED("a.test") "\0\1\77\271"), "a.test", 16313},
    {"too large", BYTES(NAMED("a.test") "\0\1\77\272"), NULL, 16314},
};

static void put_length(GString *out, size_t len)
{
    g_string_append_c(g_string_append_c(out, (char)(len >> 8)), (char)len);
}

static GString *build(const Row *row)
{
    static const char fixed[] = {3, 3, [36] = 2, 0x13, 1, 1, 0};
    size_t extensions_len = row->extensions.len + row->padding;
    g_autoptr(GString) message = g_string_new_len("\1\0", 2);
    put_length(message, sizeof fixed + 2 + extensions_len);
    put_length(g_string_append_len(message, fixed, sizeof fixed), extensions_len);
    g_string_append_len(message, row->extensions.data, (gssize)row->extensions.len);
    g_string_append_printf(message, "%*s%s", (int)row->padding, "", row->after.data ?: "");
    GString *wire = g_string_new(NULL);
    for (size_t at = 0, len; at < message->len; at += len) {
        len = MIN(row->record_bytes ?: message->len, message->len - at);
        put_length(g_string_append(wire, "\26\3\1"), len);
        g_string_append_len(wire, message->str + at, (gssize)len);
    }
    return wire;
}

static void check(const void *data)
{
    const Row *row = data;
    g_autoptr(GString) wire = build(row);
    Host host;
    for (size_t len = 0; len < wire->len; len++) {
        g_autofree char *cut = g_memdup2(wire->str, len);
        HelloResult early = client_hello_read((Span){cut, len}, &host);
        g_assert_true(early == HELLO_NEED_MORE || (early == HELLO_INVALID && !row->host));
    }
    g_assert_cmpint(client_hello_read(span_of_string(wire), &host), ==,
                    row->host ? HELLO_WHOLE : HELLO_INVALID);
    g_assert_cmpstr(host.text, ==, row->host ?: "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/client-hello", rows, check);
    return g_test_run();
}
