/* The scanner for XML, such as Maven's pom.xml; see walk.h. GLib's GMarkup is not used, since it
 * refuses the entities and encodings that real POMs have. */
#include "policy/packages/lockfile/cut.h"
#include "policy/packages/lockfile/walk.h"

static bool take_attribute(Walk *walk)
{
    Span name = cut_spaces(walk_until(walk, "=<>"));
    if (!walk_accept(walk, '='))
        return walk_fail(walk, "expected an attribute");
    walk_space(walk, "<!--");
    const char *quote = walk_accept(walk, '"') ? "\"" : walk_accept(walk, '\'') ? "'" : NULL;
    Span value;
    if (!quote)
        return walk_fail(walk, "expected a quote");
    return walk_through(walk, quote, &value) && walk_report(walk, name, value);
}

static bool take_start_tag(Walk *walk)
{
    if (!walk_push(walk, walk_until(walk, "/> \t\r\n")))
        return false;
    for (;;) {
        walk_space(walk, "<!--");
        if (walk_accept(walk, '>'))
            return true;
        if (cut_prefix(&walk->rest, "/>")) {
            walk->depth--;
            return true;
        }
        if (!take_attribute(walk))
            return false;
    }
}

static bool take_end_tag(Walk *walk)
{
    Span name;
    if (!walk_through(walk, ">", &name))
        return false;
    if (walk->depth == 0 || !span_same(cut_spaces(name), walk->keys[walk->depth - 1]))
        return walk_fail(walk, "a tag is closed that is not open");
    walk->depth--;
    return true;
}

/* Takes one piece of markup, or sets *text. */
static bool take_piece(Walk *walk, Span *text)
{
    if (cut_prefix(&walk->rest, "<!--"))
        return walk_through(walk, "-->", NULL);
    if (cut_prefix(&walk->rest, "<![CDATA["))
        return walk_through(walk, "]]>", text);
    if (cut_prefix(&walk->rest, "<?") || cut_prefix(&walk->rest, "<!"))
        return walk_through(walk, ">", NULL);
    if (cut_prefix(&walk->rest, "</"))
        return take_end_tag(walk);
    if (walk_accept(walk, '<'))
        return take_start_tag(walk);
    *text = walk_until(walk, "<");
    return true;
}

bool walk_xml(Walk *walk)
{
    if (!span_starts_with(cut_spaces(walk->rest), "<"))
        return walk_fail(walk, "expected XML");
    while (walk->rest.len > 0) {
        Span text = {0};
        if (!take_piece(walk, &text))
            return false;
        if (cut_spaces(text).len > 0)
            walk->visit(walk, cut_spaces(text));
    }
    return walk->depth == 0 || walk_fail(walk, "a tag is not closed");
}
