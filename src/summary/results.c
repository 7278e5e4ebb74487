#include "summary/results.h"

#include "base/text.h"
#include "workspace/capture.h"
#include "workspace/kept_files.h"

enum {
    CACHES_NAMED_MAX = 3,
    KIND_COLUMNS = 10,
};

static bool is_cache(const Omission *omission)
{
    return g_str_equal(omission->reason, KEPT_WHY_CACHE);
}

bool summary_has_other_work(const Record *record)
{
    bool has_work = record->left_behind > 0;
    for (guint i = 0; i < record->kept->len; i++)
        has_work |= !g_str_equal(((const RunResult *)record->kept->pdata[i])->kind, "ignored");
    for (guint i = 0; i < record->not_kept->len; i++)
        has_work |= !is_cache(record->not_kept->pdata[i]);
    return has_work;
}

void summary_add_origin(Lines *lines, const Record *record)
{
    lines_about(lines, "origin", LINE_FACT);
    if (record->change_of.name) {
        lines_begin(lines, "from");
        lines_add(lines, STYLE_PLAIN, "the %s %s, which has all of the run's work",
                  record->change_of.kind, record->change_of.name);
    }
    if (record->moved_to) {
        lines_begin(lines, "moved");
        lines_add(lines, STYLE_PLAIN,
                  "to commit %.10s; what came with that is no part of the change",
                  record->moved_to);
    }
}

static void add_kept(Lines *lines, const Record *record)
{
    size_t shown = MIN(record->kept->len, lines->rows_max);
    lines_about(lines, "results", LINE_FACT);
    for (size_t i = 0; i < shown; i++) {
        const RunResult *result = record->kept->pdata[i];
        g_autofree char *path = g_strconcat(result->name[0] == '-' ? "./" : "", result->name, NULL);
        g_autofree char *word = text_shell_word(result->tip ? result->name : path);
        lines_begin(lines, i == 0 ? "kept" : "");
        lines_add(lines, STYLE_DIM, "%-*s", KIND_COLUMNS, result->kind);
        if (result->tip)
            lines_add(lines, STYLE_COMMAND, "postern apply %s --ref %s", record->id, word);
        else
            lines_add(lines, STYLE_COMMAND, "postern export %s %s DEST", record->id, word);
    }
    lines_add_remainder(lines, record->kept->len, shown);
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

static void add_not_kept(Lines *lines, const Record *record)
{
    g_autoptr(GString) caches = g_string_new("");
    size_t cache_count = 0, shown = 0;
    lines_about(lines, "results", LINE_WARNING);
    for (guint i = 0; i < record->not_kept->len; i++) {
        const Omission *each = record->not_kept->pdata[i];
        if (is_cache(each)) {
            if (++cache_count <= CACHES_NAMED_MAX || lines->rows_max == SIZE_MAX)
                g_string_append_printf(caches, "%s%s", caches->len ? ", " : "", each->name ?: "");
            else if (cache_count == CACHES_NAMED_MAX + 1)
                g_string_append(caches, " and others");
        } else if (shown < lines->rows_max) {
            lines_begin(lines, shown++ ? "" : "not kept");
            lines_add(lines, STYLE_WARN, "%s: %s", each->name ?: "", explain(each->reason));
        }
    }
    lines_add_remainder(
        lines, (json_int_t)(record->not_kept->len - cache_count) + record->not_kept_omitted, shown);
    if (cache_count > 0) {
        lines_about(lines, "caches", LINE_FACT);
        lines_begin(lines, shown ? "" : "not kept");
        lines_add(lines, STYLE_DIM, "%s: what tools make again", caches->str);
    }
}

void summary_add_other_results(Lines *lines, const Record *record)
{
    add_kept(lines, record);
    add_not_kept(lines, record);
}
