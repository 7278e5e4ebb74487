#include "term/layout.h"

#include "term/print.h"

void layout_print(FILE *stream, const Lines *lines, guint first, int indent)
{
    for (guint i = first; i < lines->all->len; i++) {
        const Line *line = &g_array_index(lines->all, Line, i);
        /* The prefix takes the style of the text, so that no escape sequence parts the two. */
        const char *prefix = line->label ? "" : TERM_PREFIX;
        if (line->label)
            term_print(stream, *line->label ? STYLE_DIM : STYLE_PLAIN, "  %-*s", indent - 2,
                       line->label);
        for (guint k = 0; k < line->pieces->len; k++) {
            const Piece *piece = &g_array_index(line->pieces, Piece, k);
            term_print(stream, piece->style, "%s%s", k == 0 ? prefix : "", piece->text);
        }
        term_end_line(stream);
    }
}

void layout_print_record(const Record *record)
{
    g_autoptr(json_t) document = record_to_json(record);
    term_print_json(document);
}

void layout_print_run(FILE *stream, const char *state, const Record *record, bool is_full)
{
    g_autoptr(Lines) lines = summary_make(record, &(SummaryOptions){state, .is_full = is_full});
    layout_print(stream, lines, 0, LAYOUT_INDENT);
}
