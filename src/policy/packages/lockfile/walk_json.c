/* The scanner for JSON with comments and trailing commas; see walk.h. It descends recursively, to
 * at most WALK_DEPTH_MAX levels. */
#include "policy/packages/lockfile/cut.h"
#include "policy/packages/lockfile/walk.h"

static bool take_value(Walk *walk);

/* A comment that is not closed is left, for the caller to fail on. */
static void take_space(Walk *walk)
{
    for (;;) {
        walk_space(walk, "//");
        Span comment = walk->rest;
        if (walk_peek(walk) != '/' || !cut_prefix(&comment, "/*") ||
            !cut_at(&comment, "*/", &walk->rest))
            return;
    }
}

static bool take_key(Walk *walk)
{
    Span key;
    if (walk_peek(walk) != '"')
        return walk_fail(walk, "expected a key");
    if (!walk_quoted(walk, &key))
        return false;
    take_space(walk);
    return walk_accept(walk, ':') ? walk_push(walk, key) : walk_fail(walk, "expected a colon");
}

/* NOLINTNEXTLINE(misc-no-recursion): walk_push() bounds it */
static bool take_members(Walk *walk, char close)
{
    for (bool more = true;; more = walk_accept(walk, ',')) {
        take_space(walk);
        if (walk_accept(walk, close))
            return true;
        if (!more)
            return walk_fail(walk, "expected a comma");
        if (!(close == '}' ? take_key(walk) : walk_push_member(walk)) || !take_value(walk))
            return false;
        walk->depth--;
        take_space(walk);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool take_value(Walk *walk)
{
    take_space(walk);
    if (walk_accept(walk, '{'))
        return take_members(walk, '}');
    if (walk_accept(walk, '['))
        return take_members(walk, ']');
    Span value;
    if (g_ascii_isalnum(walk_peek(walk)) || walk_peek(walk) == '-')
        value = walk_until(walk, ",]}/ \t\r\n");
    else if (walk_peek(walk) != '"')
        return walk_fail(walk, "expected a value");
    else if (!walk_quoted(walk, &value))
        return false;
    walk->visit(walk, value);
    return true;
}

bool walk_json(Walk *walk)
{
    take_space(walk);
    if (!walk_accept(walk, '{'))
        return walk_fail(walk, "expected a JSON object");
    if (!take_members(walk, '}'))
        return false;
    take_space(walk);
    return walk->rest.len == 0 || walk_fail(walk, "there is text after the end of the JSON object");
}
