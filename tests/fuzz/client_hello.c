#include "edge/transport/client_hello.h"
#include "fuzz.h"

enum {
    FIXED_BYTES = 41 /* of a hello with one cipher, before its extensions */
};

static HelloResult check(Span input, Host *name)
{
    HelloResult result = client_hello_read(input, name);
    Host again;
    g_assert_true(result != HELLO_NEED_MORE || input.len < HELLO_BYTES_MAX);
    if (name->text[0]) {
        g_assert_cmpint(result, ==, HELLO_WHOLE);
        g_assert_cmpint(host_parse(span_of(name->text), &again), ==, HOST_NAME);
    }
    /* More bytes never change a verdict. */
    HelloResult early = client_hello_read((Span){input.data, input.len / 2}, &again);
    g_assert_true(early == HELLO_NEED_MORE || (early == result && host_equal(name, &again)));
    return result;
}

static void put_length(GString *out, size_t len)
{
    g_string_append_c(g_string_append_c(out, (char)(len >> 8)), (char)len);
}

static HelloResult check_in_records(const GString *message, size_t size, Host *name)
{
    g_autoptr(GString) wire = g_string_new(NULL);
    for (size_t at = 0; at < message->len; at += size) {
        size_t len = MIN(size, message->len - at);
        put_length(g_string_append(wire, "\26\3\1"), len);
        g_string_append_len(wire, message->str + at, (gssize)len);
    }
    return check(span_of_string(wire), name);
}

/* The input is tried as it is, and as the extensions of a hello, however that is split. */
void fuzz_one(Span input)
{
    Host whole, split;
    check(input, &whole);
    if (input.len > HELLO_BYTES_MAX / 2)
        return;
    g_autoptr(GString) message = g_string_new_len("\1\0", 2);
    put_length(message, FIXED_BYTES + 2 + input.len);
    static const char fixed[FIXED_BYTES] = {3, 3, [36] = 2, 0x13, 1, 1, 0};
    put_length(g_string_append_len(message, fixed, sizeof fixed), input.len);
    g_string_append_len(message, input.data, (gssize)input.len);
    HelloResult result = check_in_records(message, message->len, &whole);
    g_assert_cmpint(result, !=, HELLO_NEED_MORE);
    g_assert_cmpint(check_in_records(message, message->len / HELLO_RECORDS_MAX + 1, &split), ==,
                    result);
    g_assert_true(host_equal(&whole, &split));
}
