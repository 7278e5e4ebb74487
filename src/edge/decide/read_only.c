#include "edge/decide/read_only.h"

#include "http/target.h"

bool read_only_drops(Span name)
{
    static const char *const kept[] = {
        "accept",
        "accept-encoding",
        "cache-control",
        "content-encoding",
        "content-type",
        "expect",
        "git-protocol",
        "if-match",
        "if-modified-since",
        "if-none-match",
        "if-range",
        "if-unmodified-since",
        "pragma",
        "range",
        "user-agent",
        NULL,
    };
    return !http_name_in(name, kept);
}

bool read_only_asks_other_git_service(Span target)
{
    g_autofree char *path = span_dup(target_path(target));
    Span query = target_query(target);
    return g_str_has_suffix(path, "/info/refs") && query.len > 0 &&
           !span_is(query, "service=git-upload-pack");
}
