#include "server/preview/fields.h"

#include "http/head.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define OF_ONE_HOP \
    "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "content-length"

static bool matches(const char *pattern, Span text)
{
    g_autofree char *copy = span_dup(text);
    return g_regex_match_simple(pattern, copy, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool begins_with_any(Span name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (span_is_caseless((Span){name.data, MIN(name.len, strlen(*prefixes))}, *prefixes))
            return true;
    return false;
}

bool fields_has_credential(Span text)
{
    return memchr(text.data, '_', text.len) && matches("ps[a-z]_[0-9a-f]{64}", text);
}

static bool is_our_cookie(Span pair)
{
    return begins_with_any(pair, NAMES("__Host-postern")) || fields_has_credential(pair);
}

static bool is_our_protocol(Span name)
{
    return span_is(name, FIELDS_PROTOCOL) || span_starts_with(name, FIELDS_PROTOCOL ".") ||
           fields_has_credential(name);
}

static char *list_without(Span list, char separator, bool (*is_unwanted)(Span member))
{
    GString *kept = g_string_new(NULL);
    for (Span member; span_take(&list, separator, &member);) {
        if ((member = http_trim(member)).len == 0 || is_unwanted(member))
            continue;
        if (kept->len > 0)
            g_string_append_printf(kept, "%c ", separator);
        g_string_append_len(kept, member.data, (gssize)member.len);
    }
    return g_string_free(kept, kept->len == 0);
}

static char *move_url(Span url, const char *from, const char *to)
{
    Span rest = span_skip(url, span_starts_with(url, from) ? strlen(from) : 0);
    bool is_there = rest.len < url.len && (rest.len == 0 || strchr("/?#", rest.data[0]));
    return is_there ? g_strdup_printf("%s%.*s", to, (int)rest.len, rest.data) : span_dup(url);
}

char *fields_inward(const Origins *origins, Span name, Span value)
{
    if (!http_is_token(name) || !http_is_text(value) || fields_has_credential(name) ||
        http_name_in(name, NAMES(OF_ONE_HOP, "host", "expect", "forwarded", "x-real-ip")) ||
        begins_with_any(name, NAMES("postern-", "proxy-", "x-forwarded-")))
        return NULL;
    if (span_is_caseless(name, "cookie"))
        return origins->has_cookies ? list_without(value, ';', is_our_cookie) : NULL;
    if (span_is_caseless(name, "sec-websocket-protocol"))
        return list_without(value, ',', is_our_protocol);
    /* Only an origin that the gateway has admitted gets this far. */
    if (span_is_caseless(name, "origin"))
        return g_strdup(origins->inner);
    if (fields_has_credential(value))
        return NULL;
    return span_is_caseless(name, "referer") ? move_url(value, origins->outer, origins->inner)
                                             : span_dup(value);
}

/* A cookie with a Domain would reach other previews, and perhaps the dashboard. */
static char *own_cookie(Span value)
{
    Span attributes = value, pair = {""};
    span_take(&attributes, ';', &pair);
    return matches("^[\\s=]*__Host-postern", pair) || matches("(^|;)\\s*domain\\s*=", attributes)
               ? NULL
               : span_dup(value);
}

/* A browser would send an integration's credential along to wherever it is redirected, so an
 * integration's redirects must stay within the preview. */
static char *own_location(const Origins *origins, Span value)
{
    g_autofree char *moved = move_url(value, origins->inner, origins->outer),
                    *path = move_url(span_of(moved), origins->outer, "");
    bool stays =
        !g_str_equal(path, moved) || matches("^(/?[\\w.~%-]+([/?#]|$)|/([?#]|$))", span_of(moved));
    return origins->has_cookies || stays ? g_steal_pointer(&moved) : NULL;
}

/* The headers that are dropped would act on the whole site, on a cache, or on a proxy in front. */
char *fields_outward(const Origins *origins, Span name, Span value)
{
    if (!http_is_token(name) || !http_is_text(value) ||
        http_name_in(name,
                     NAMES(OF_ONE_HOP, "alt-svc", "cache-control", "cdn-cache-control",
                           "clear-site-data", "cross-origin-opener-policy",
                           "cross-origin-resource-policy", "expires", "nel", "origin-agent-cluster",
                           "report-to", "reporting-endpoints", "set-cookie2",
                           "strict-transport-security", "surrogate-control", "x-sendfile")) ||
        begins_with_any(
            name, NAMES("access-control-", "postern-", "proxy-", "x-accel-", "secure-session-")))
        return NULL;
    if (span_is_caseless(name, "set-cookie"))
        return origins->has_cookies ? own_cookie(value) : NULL;
    return span_is_caseless(name, "location") ? own_location(origins, value) : span_dup(value);
}

char *fields_find_credential(const char *protocols)
{
    for (Span rest = span_of(protocols), each; http_list_take(&rest, &each);)
        if (span_starts_with(each, FIELDS_PROTOCOL "."))
            return span_dup(span_skip(each, strlen(FIELDS_PROTOCOL ".")));
    return NULL;
}
