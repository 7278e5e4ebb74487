#include "handoff/json_lines.h"

static bool is_blank(Span line)
{
    while (line.len > 0 && g_ascii_isspace(*line.data))
        line = span_skip(line, 1);
    return line.len == 0;
}

bool json_lines_next(JsonLines *lines)
{
    g_clear_pointer(&lines->entry, json_decref);
    if (lines->line == 0)
        lines->rest = span_without_bom(lines->rest);
    for (Span line; !lines->failure && span_take(&lines->rest, '\n', &line);) {
        lines->line++;
        bool is_ended = lines->rest.data > line.data + line.len;
        if (is_blank(line))
            continue;
        if (line.len > JSON_LINE_BYTES_MAX)
            json_lines_refuse(lines, "is over 64 MiB");
        else if (json_get_string(lines->entry = json_parse_foreign(line, JSON_DECODE_INT_AS_REAL),
                                 "type"))
            return true;
        else if (lines->entry)
            json_lines_refuse(lines, "is not a transcript entry (a JSON object with a \"type\")");
        else if (is_ended || *line.data != '{')
            json_lines_refuse(lines, "is not JSON in UTF-8");
    }
    return false;
}

void json_lines_refuse(JsonLines *lines, const char *what)
{
    if (!lines->failure)
        error_set(&lines->failure, "line %zu %s", lines->line, what);
}

bool json_lines_finish(JsonLines *lines, GError **error)
{
    return !lines->failure || fail(error, "%s", lines->failure->message);
}

void json_lines_clear(JsonLines *lines)
{
    g_clear_pointer(&lines->entry, json_decref);
    g_clear_error(&lines->failure);
}
