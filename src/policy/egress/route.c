#include "policy/egress/route.h"

#include "base/text.h"
#include "http/head.h"
#include "http/target.h"

static bool are_methods(Span list)
{
    if (list.len == 0 || list.data[list.len - 1] == ',')
        return false;
    for (size_t i = 0; i < list.len; i++)
        if (g_ascii_islower(list.data[i]))
            return false;
    for (Span method; span_take(&list, ',', &method);)
        if (!http_is_token(method))
            return false;
    return true;
}

/* Takes "/segment" off the front of *path, which is not empty. */
static Span take_segment(Span *path)
{
    const char *next = memchr(path->data + 1, '/', path->len - 1);
    Span segment = {path->data, next ? (size_t)(next - path->data) : path->len};
    *path = span_skip(*path, segment.len);
    return segment;
}

static bool is_rest(Span segment)
{
    return span_is(segment, "/**");
}

/* What stands before and after the first wildcard. False if there is none. */
static bool split_at_wildcard(Span segment, Span *before, Span *after)
{
    for (size_t i = 0; i < segment.len; i++) {
        const char *at = segment.data + i;
        const char *last = *at == '*' ? at : *at == '{' ? memchr(at, '}', segment.len - i) : NULL;
        if (last) {
            *before = (Span){segment.data, i};
            *after = span_skip(segment, (size_t)(last - segment.data) + 1);
            return true;
        }
    }
    return false;
}

static const char *wildcard_problem(Span path)
{
    while (path.len > 0) {
        Span segment = take_segment(&path);
        Span before, after = segment;
        if (is_rest(segment))
            return path.len > 0 ? "** stands for the rest of the path, so it must come last" : NULL;
        if (split_at_wildcard(segment, &before, &after) &&
            split_at_wildcard(after, &before, &after))
            return "a segment can have one *, and ** must be a whole segment";
        if (memchr(after.data, '{', after.len))
            return "a { is not closed";
    }
    return NULL;
}

static const char *problem_of(Span path)
{
    Span methods;
    if (!span_take(&path, ' ', &methods) || !span_starts_with(path, "/"))
        return "write a method, a space and a path, as in \"GET /v1/**\"; * is any method";
    if (!are_methods(methods))
        return "write methods in capitals, as in GET or GET,HEAD";
    if (memchr(path.data, '?', path.len))
        return "the query is not compared, so leave it out";
    g_autoptr(GString) canonical = g_string_new(NULL);
    if (!target_canonical(path, canonical) || !span_is(path, canonical->str) ||
        target_path_is_ambiguous(path) || memchr(path.data, ' ', path.len))
        return "write the path as it is sent: percent-encoded, with no . or .. segment";
    return wildcard_problem(path);
}

bool route_check(const char *route, GError **error)
{
    const char *problem = problem_of(span_of(route));
    g_autofree char *shown = problem ? text_safe(route, TEXT_ONE_LINE) : NULL;
    return !problem || fail(error, "the route \"%s\": %s", shown, problem);
}

static bool method_matches(Span list, Span method)
{
    for (Span wanted; span_take(&list, ',', &wanted);)
        if (span_is(wanted, "*") || span_same(wanted, method))
            return true;
    return false;
}

static bool segment_matches(Span wanted, Span segment)
{
    Span before, after;
    if (!split_at_wildcard(wanted, &before, &after))
        return span_same(wanted, segment);
    return segment.len > before.len + after.len &&
           span_same(before, (Span){segment.data, before.len}) &&
           span_same(after, span_skip(segment, segment.len - after.len));
}

bool route_matches(const char *route, Span method, Span path)
{
    Span pattern = span_of(route);
    Span wanted;
    if (!span_take(&pattern, ' ', &wanted) || !method_matches(wanted, method))
        return false;
    Span rest = path;
    while (pattern.len > 0 && rest.len > 0) {
        wanted = take_segment(&pattern);
        Span segment = take_segment(&rest);
        if (is_rest(wanted))
            rest.len = 0;
        else if (!segment_matches(wanted, segment))
            return false;
    }
    return pattern.len == 0 && rest.len == 0 && !target_path_is_ambiguous(path);
}
