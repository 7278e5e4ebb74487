#include "cli/results.h"

#include "base/text.h"
#include "workspace/capture.h"
#include "workspace/kept_files.h"

enum {
    CACHES_NAMED_MAX = 3,
    KIND_COLUMNS = 10,
};

static bool has_other_than(const json_t *list, const char *key, const char *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_member_is(json_array_get(list, i), key, value))
            return true;
    return false;
}

bool results_matter(const json_t *record)
{
    return json_get_integer(record, "left_behind") > 0 ||
           has_other_than(json_object_get(record, "kept"), "kind", "ignored") ||
           has_other_than(json_object_get(record, "not_kept"), "reason", KEPT_WHY_CACHE);
}

void results_print_origin(const Page *page)
{
    const json_t *source = json_object_get(page->record, "change_of");
    if (source) {
        g_autofree char *name = text_safe(json_get_text(source, "name"), TEXT_ONE_LINE);
        g_autofree char *words = g_strdup_printf("the %s %s, which has all of the run's work",
                                                 json_get_text(source, "kind"), name);
        page_row(page, "from", STYLE_PLAIN, words);
    }
    const char *commit = json_get_string(page->record, "moved_to");
    if (commit) {
        g_autofree char *words = g_strdup_printf(
            "to commit %.10s; what came with that is no part of the change", commit);
        page_row(page, "moved", STYLE_PLAIN, words);
    }
}

static void print_kept(const Page *page)
{
    const json_t *kept = json_object_get(page->record, "kept");
    size_t shown = MIN(json_array_size(kept), page->rows_max);
    for (size_t i = 0; i < shown; i++) {
        const json_t *item = json_array_get(kept, i);
        const char *name = json_get_text(item, "name");
        g_autofree char *plain = g_strconcat(name[0] == '-' ? "./" : "", name, NULL);
        g_autofree char *word = text_shell_word(json_get_string(item, "tip") ? name : plain);
        page_label(page, i == 0 ? "kept" : "");
        term_print(page->stream, STYLE_DIM, "%-*s", KIND_COLUMNS, json_get_text(item, "kind"));
        if (json_get_string(item, "tip"))
            term_print(page->stream, STYLE_COMMAND, "postern apply %s --ref %s", page->id, word);
        else
            term_print(page->stream, STYLE_COMMAND, "postern export %s %s DEST", page->id, word);
        term_end_line(page->stream);
    }
    page_remainder(page, (json_int_t)json_array_size(kept), shown);
}

static const char *explain(const char *reason)
{
    static const char *const reasons[][2] = {
        {KEPT_WHY_TOO_LARGE, "past the limit on kept files"},
        {CAPTURE_WHY_TOO_MANY, "past the limit on the number of results"},
        {CAPTURE_WHY_TAG, "a tag; its commit is not lost, so you can tag that again"},
        {CAPTURE_WHY_INDEX, "what the run staged or unstaged; only commits and files come out"},
        {CAPTURE_WHY_GONE, "what this worktree had uncommitted went with the sandbox"},
        {CAPTURE_WHY_DELETED, "the run deleted it in a submodule"},
        {KEPT_WHY_SERVER, "a server keeps only the change"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (g_str_equal(reason, reasons[i][0]))
            return reasons[i][1];
    return "it could not be read";
}

static void print_not_kept(const Page *page)
{
    const json_t *all = json_object_get(page->record, "not_kept");
    g_autoptr(GString) caches = g_string_new("");
    size_t cache_count = 0, shown = 0;
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *item = json_array_get(all, i);
        g_autofree char *name = text_safe(json_get_text(item, "name"), TEXT_ONE_LINE);
        if (json_member_is(item, "reason", KEPT_WHY_CACHE)) {
            if (++cache_count <= CACHES_NAMED_MAX || page->rows_max == SIZE_MAX)
                g_string_append_printf(caches, "%s%s", caches->len ? ", " : "", name);
            else if (cache_count == CACHES_NAMED_MAX + 1)
                g_string_append(caches, " and others");
        } else if (shown < page->rows_max) {
            g_autofree char *line =
                g_strdup_printf("%s: %s", name, explain(json_get_text(item, "reason")));
            page_row(page, shown++ ? "" : "not kept", STYLE_WARN, line);
        }
    }
    page_remainder(page,
                   (json_int_t)(json_array_size(all) - cache_count) +
                       json_get_integer(page->record, "not_kept_omitted"),
                   shown);
    if (cache_count > 0)
        page_row(page, shown ? "" : "not kept", STYLE_DIM,
                 g_string_append(caches, ": what tools make again")->str);
}

void results_print_rest(const Page *page)
{
    print_kept(page);
    print_not_kept(page);
}
