/* The scanner for TOML; see walk.h. Table headers and dotted keys both become keys of the walk.
 * Triple-quoted strings are skipped, unless the caller wants them. */
#include "policy/packages/lockfile/cut.h"
#include "policy/packages/lockfile/walk.h"

static bool at_quote(const Walk *walk)
{
    return walk_peek(walk) == '"' || walk_peek(walk) == '\'';
}

/* One part of a dotted key. */
static bool take_name(Walk *walk, Span *name)
{
    walk_blanks(walk);
    if (!at_quote(walk)) {
        *name = cut_word(&walk->rest, "-_");
        if (name->len == 0)
            return walk_fail(walk, "expected a key");
    } else if (!walk_quoted(walk, name)) {
        return false;
    }
    walk_blanks(walk);
    return true;
}

static bool take_long_string(Walk *walk)
{
    const char *quotes = *walk_take(walk, 3).data == '"' ? "\"\"\"" : "'''";
    const char *start = walk->rest.data;
    while (!cut_prefix(&walk->rest, quotes)) {
        if (walk->rest.len == 0)
            return walk_fail(walk, "a string is not closed");
        bool escape = quotes[0] == '"' && walk_peek(walk) == '\\';
        walk_take(walk, MIN(walk->rest.len, escape ? 2U : 1U));
    }
    while (walk_accept(walk, quotes[0]))
        continue;
    if (walk->wants_long_strings)
        walk->visit(walk, (Span){start, (size_t)(walk->rest.data - start) - strlen(quotes)});
    return true;
}

static bool take_value(Walk *walk);

/* NOLINTNEXTLINE(misc-no-recursion): walk_push() bounds it */
static bool take_pair(Walk *walk)
{
    do {
        Span name;
        if (!take_name(walk, &name) || !walk_push(walk, name))
            return false;
    } while (walk_accept(walk, '.'));
    return walk_accept(walk, '=') ? take_value(walk) : walk_fail(walk, "expected =");
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool take_members(Walk *walk, char close)
{
    unsigned depth = walk->depth;
    for (bool more = true;; more = walk_accept(walk, ',')) {
        walk_space(walk, "#");
        if (walk_accept(walk, close))
            return true;
        if (!more)
            return walk_fail(walk, "expected a comma");
        if (!(close == '}' ? take_pair(walk) : walk_push_member(walk) && take_value(walk)))
            return false;
        walk->depth = depth;
        walk_space(walk, "#");
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool take_value(Walk *walk)
{
    walk_blanks(walk);
    if (walk_accept(walk, '{'))
        return take_members(walk, '}');
    if (walk_accept(walk, '['))
        return take_members(walk, ']');
    if (span_starts_with(walk->rest, "\"\"\"") || span_starts_with(walk->rest, "'''"))
        return take_long_string(walk);
    Span value;
    if (!at_quote(walk)) {
        value = cut_spaces(cut_word(&walk->rest, "+-_.: "));
        if (value.len == 0)
            return walk_fail(walk, "expected a value");
    } else if (!walk_quoted(walk, &value)) {
        return false;
    }
    walk->visit(walk, value);
    return true;
}

/* [a.b] after [[a]] lies in the last member of a, so the keys that two headers share are kept. */
static bool take_header(Walk *walk)
{
    bool list = walk_accept(walk, '[');
    unsigned shared = walk->depth;
    walk->depth = 0;
    for (bool more = true; more;) {
        Span name;
        if (!take_name(walk, &name))
            return false;
        more = walk_accept(walk, '.');
        if (walk->depth >= shared || !span_same(walk->keys[walk->depth], name))
            shared = 0;
        if (!walk_push(walk, name))
            return false;
        if (more && walk->depth < shared && walk->keys[walk->depth].len == 0)
            walk->depth++;
    }
    if (!cut_prefix(&walk->rest, list ? "]]" : "]"))
        return walk_fail(walk, "expected ]");
    return !list || walk_push_member(walk);
}

bool walk_toml(Walk *walk)
{
    for (walk_space(walk, "#"); walk->rest.len > 0; walk_space(walk, "#")) {
        unsigned depth = walk->depth;
        bool header = walk_accept(walk, '[');
        if (!(header ? take_header(walk) : take_pair(walk)))
            return false;
        if (!header)
            walk->depth = depth;
        walk_blanks(walk);
        if (!strchr("#\r\n", walk_peek(walk)))
            return walk_fail(walk, "expected the end of the line");
    }
    return true;
}
