#include "term/page.h"

void page_label(const Page *page, const char *name)
{
    term_print(page->stream, STYLE_DIM, "  %-*s", PAGE_INDENT - 2, name);
}

void page_row(const Page *page, const char *name, Style style, const char *words)
{
    g_auto(GStrv) lines = g_strsplit(words, "\n", -1);
    for (char **line = lines; *line; line++) {
        page_label(page, line == lines ? name : "");
        term_print(page->stream, style, "%s", *line);
        term_end_line(page->stream);
    }
}

void page_remainder(const Page *page, json_int_t total, size_t shown)
{
    if (total <= (json_int_t)shown)
        return;
    g_autofree char *more = g_strdup_printf("and %lld more", total - (json_int_t)shown);
    page_row(page, "", STYLE_DIM, more);
}

void page_suggest(const Page *page, const char *name, const char *command, const char *purpose)
{
    page_label(page, name);
    term_print(page->stream, STYLE_COMMAND, "%s", command);
    term_print(page->stream, STYLE_DIM, "  %s", purpose);
    term_end_line(page->stream);
}
