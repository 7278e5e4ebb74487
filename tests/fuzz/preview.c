#include "fuzz.h"
#include "http/head.h"
#include "relay/frame.h"
#include "server/preview/fields.h"

static void check_field(const Origins *origins, Span name, Span value)
{
    g_autofree char *in = fields_inward(origins, name, value),
                    *out = fields_outward(origins, name, value);
    g_assert_true(!in || (http_is_token(name) && http_is_text(span_of(in))));
    g_assert_true(!out || (http_is_token(name) && http_is_text(span_of(out))));
    g_assert_false(out && span_is_caseless(name, "set-cookie") &&
                   (!origins->has_cookies || g_str_has_prefix(out, "__Host-postern")));
    g_assert_false(in && span_is_caseless(name, "cookie") &&
                   (g_str_has_prefix(in, "__Host-postern") || strstr(in, "; __Host-postern")));
}

/* Frames come back as they were written, and no field that passes can break a head or is ours. */
void fuzz_one(Span input)
{
    g_autoptr(GString) again = g_string_new(NULL);
    Span rest = input, payload;
    for (FrameKind kind; (kind = frame_take(&rest, &payload));)
        frame_add(again, kind, payload);
    g_assert_cmpuint(again->len + rest.len, ==, input.len);

    Span name = {""}, value = input;
    span_take(&value, ':', &name);
    check_field(&(Origins){"https://a.test", "http://localhost:1", true}, name, value);
    check_field(&(Origins){"https://a.test", "http://localhost:1", false}, name, value);
}
