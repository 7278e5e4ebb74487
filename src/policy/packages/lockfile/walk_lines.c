/* The scanners for syntaxes with one statement a line: .npmrc and similar settings, setup.cfg,
 * pip's requirements and go.sum. See walk.h. */
#include "policy/packages/lockfile/cut.h"
#include "policy/packages/lockfile/walk.h"

static bool each_line(Walk *walk, bool (*take)(Walk *, Span), const char *problem)
{
    for (Span line, start = walk->rest; walk_line(walk, &line); start = walk->rest) {
        line = cut_spaces(line);
        if (line.len > 0 && line.data[0] != '#' && !take(walk, line)) {
            walk->rest = start;
            return walk_fail(walk, problem);
        }
    }
    return true;
}

/* Takes a name, and the "=" or the spaces after it, off the front of *line. */
static Span take_name(Span *line)
{
    Span name = {line->data, 0};
    while (name.len < line->len && !strchr("= \t", name.data[name.len]))
        name.len++;
    *line = cut_spaces(span_skip(*line, name.len));
    cut_prefix(line, "=");
    *line = cut_spaces(*line);
    return name;
}

static bool take_setting(Walk *walk, Span line)
{
    if (line.data[0] == ';' || line.data[0] == '!')
        return true;
    Span name = cut_quotes(take_name(&line));
    walk->depth = 0;
    for (Span part; span_take(&name, ':', &part);)
        if (!walk_push(walk, part))
            return false;
    if (span_starts_with(line, "\"") || span_starts_with(line, "'")) {
        Span rest = span_skip(line, 1);
        span_take(&rest, line.data[0], &line);
    }
    walk->visit(walk, line);
    return true;
}

bool walk_settings(Walk *walk)
{
    return each_line(walk, take_setting, "expected a setting");
}

/* A section's heading, or a setting with the first line of its value. */
static bool take_ini_statement(Walk *walk, Span line)
{
    Span rest;
    if (cut_prefix(&line, "[")) {
        walk->depth = 0;
        return cut_at_last(&line, ']', &rest) && walk_push(walk, line);
    }
    Span name = {line.data, 0};
    while (name.len < line.len && !strchr("=:", line.data[name.len]))
        name.len++;
    if (walk->depth == 0 || name.len == line.len)
        return false;
    walk->depth = 1;
    walk_push(walk, cut_spaces(name));
    walk->visit(walk, cut_spaces(span_skip(line, name.len + 1)));
    return true;
}

/* As in Python's configparser, a line that is indented more than a setting continues its value. */
bool walk_ini(Walk *walk)
{
    size_t statement_indent = 0;
    for (Span raw, start = walk->rest; walk_line(walk, &raw); start = walk->rest) {
        Span line = cut_spaces(raw), comment;
        size_t indent = raw.len - line.len;
        if (line.len == 0 || line.data[0] == '#' || line.data[0] == ';')
            continue;
        cut_at(&line, " #", &comment);
        if (walk->depth == 2 && indent > statement_indent) {
            walk->visit(walk, line);
        } else if (take_ini_statement(walk, line)) {
            statement_indent = indent;
        } else {
            walk->rest = start;
            return walk_fail(walk, "expected a section or a setting");
        }
    }
    return true;
}

/* A line that continues another is read as one of its own: it holds a hash or a marker. */
static bool take_requirement(Walk *walk, Span line)
{
    Span comment;
    cut_at(&line, " #", &comment);
    cut_at(&line, "\t#", &comment);
    cut_suffix(&line, "\\");
    line = cut_spaces(line);
    if (!span_starts_with(line, "-"))
        return line.len == 0 || ((g_ascii_isalnum(line.data[0]) || strchr("./$;", line.data[0])) &&
                                 walk_report(walk, span_of("requirement"), line));
    while (span_starts_with(line, "-")) {
        Span option = take_name(&line);
        if (!span_starts_with(line, "-") &&
            !walk_report(walk, option, cut_quotes(take_name(&line))))
            return false;
    }
    return true;
}

bool walk_requirements(Walk *walk)
{
    return each_line(walk, take_requirement, "expected a requirement or an option");
}

static bool take_checksum(Walk *walk, Span line)
{
    Span module = take_name(&line);
    Span version = take_name(&line);
    return span_starts_with(version, "v") && span_starts_with(line, "h") &&
           cut_suffix(&line, "=") && walk_report(walk, module, version);
}

bool walk_go_sum(Walk *walk)
{
    return each_line(walk, take_checksum, "expected a module, a version and a checksum");
}
