#include "summary/lines.h"

static void piece_clear(void *piece)
{
    g_free(((Piece *)piece)->text);
}

static void line_clear(void *line)
{
    g_array_unref(((Line *)line)->pieces);
}

Lines *lines_new(size_t rows_max)
{
    Lines *lines = g_new(Lines, 1);
    *lines = (Lines){g_array_new(FALSE, FALSE, sizeof(Line)), rows_max, LINE_FACT, ""};
    g_array_set_clear_func(lines->all, line_clear);
    return lines;
}

void lines_free(Lines *lines)
{
    g_array_unref(lines->all);
    g_free(lines);
}

void lines_about(Lines *lines, const char *topic, LineKind kind)
{
    lines->topic = topic;
    lines->kind = kind;
}

void lines_begin(Lines *lines, const char *label)
{
    Line line = {lines->kind, lines->topic, label, g_array_new(FALSE, FALSE, sizeof(Piece))};
    g_array_set_clear_func(line.pieces, piece_clear);
    g_array_append_val(lines->all, line);
}

void lines_add(Lines *lines, Style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    Piece piece = {style, g_strdup_vprintf(format, args)};
    va_end(args);
    g_array_append_val(g_array_index(lines->all, Line, lines->all->len - 1).pieces, piece);
}

void lines_add_text(Lines *lines, const char *label, Style style, const char *text)
{
    g_auto(GStrv) all = g_strsplit(text ?: "", "\n", -1);
    for (char **line = all; *line; line++) {
        lines_begin(lines, line == all ? label : "");
        lines_add(lines, style, "%s", *line);
    }
}

void lines_add_remainder(Lines *lines, json_int_t total, size_t shown)
{
    if (total <= (json_int_t)shown)
        return;
    lines_begin(lines, "");
    lines_add(lines, STYLE_DIM, "and %lld more", total - (json_int_t)shown);
}

static json_t *line_to_json(const Line *line)
{
    static const char *const kinds[] = {
        [LINE_FACT] = "fact", [LINE_WARNING] = "warning", [LINE_NEXT] = "next"};
    static const char *const styles[] = {
        [STYLE_PLAIN] = "plain",    [STYLE_BOLD] = "bold", [STYLE_DIM] = "dim",
        [STYLE_GOOD] = "good",      [STYLE_WARN] = "warn", [STYLE_BAD] = "bad",
        [STYLE_COMMAND] = "command"};
    json_t *pieces = json_array();
    for (guint i = 0; i < line->pieces->len; i++) {
        const Piece *piece = &g_array_index(line->pieces, Piece, i);
        json_array_append_new(pieces, json_pack("{s:s, s:o}", "style", styles[piece->style], "text",
                                                json_text(piece->text)));
    }
    return json_pack("{s:s, s:s, s:s, s:o}", "kind", kinds[line->kind], "topic", line->topic,
                     "label", line->label ?: "", "pieces", pieces);
}

json_t *lines_to_json(const Lines *lines)
{
    json_t *list = json_array();
    for (guint i = 0; i < lines->all->len; i++)
        json_array_append_new(list, line_to_json(&g_array_index(lines->all, Line, i)));
    return list;
}
