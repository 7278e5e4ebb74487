#include "workspace/captured.h"

#include "base/git.h"
#include "workspace/capture.h"

static GArray *lines_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(CapturedLine));
}

static void result_clear(void *result)
{
    g_array_unref(((CapturedResult *)result)->flaws);
}

void captured_free(Captured *captured)
{
    g_string_free(captured->report, TRUE);
    result_clear(&captured->change);
    g_array_unref(captured->others);
    g_array_unref(captured->fetched);
    g_array_unref(captured->files);
    g_array_unref(captured->not_kept);
    g_free(captured);
}

static bool type_is(const CapturedLine *line, const char *const *types)
{
    return g_strv_contains(types, line->type);
}

/* *result is the one that the line describes, if it describes any. */
static bool take_line(Captured *captured, const CapturedLine *line, CapturedResult **result)
{
    const char *const *kinds = GIT_ARGS("branch", "worktree", "stash", "tag", "detached");
    const char *tip = git_is_object_id(span_of(line->value)) ? line->value : NULL;
    if (g_str_equal(line->type, "change") && (tip || !*line->value)) {
        *result = &captured->change;
        captured->change.tip = tip;
    } else if (type_is(line, kinds) && captured->others->len < 3 * CAPTURE_RESULTS_MAX) {
        CapturedResult other = {line->type, line->name, tip, .flaws = lines_new()};
        g_array_append_val(captured->others, other);
        *result = &g_array_index(captured->others, CapturedResult, captured->others->len - 1);
    } else if (g_str_equal(line->type, "change_of") && g_strv_contains(kinds, line->value)) {
        captured->change.kind = line->value;
        captured->change.name = line->name;
    } else if (g_str_equal(line->type, "leftover")) {
        (*result)->is_leftover = true;
    } else if (g_str_equal(line->type, "moved")) {
        (*result)->has_moved = true;
    } else if (g_str_equal(line->type, "set_aside")) {
        captured->is_set_aside = true;
    } else if (g_str_equal(line->type, "fetched") && tip) {
        g_array_append_val(captured->fetched, *line);
    } else if (g_str_equal(line->type, "not_kept")) {
        g_array_append_val(captured->not_kept, *line);
    } else {
        bool is_flaw = type_is(line, GIT_ARGS("halfway", "large", "inexact"));
        bool is_file =
            type_is(line, GIT_ARGS("large", "inexact", "ignored", "submodule", "included"));
        if (is_flaw)
            g_array_append_val((*result)->flaws, *line);
        if (is_file)
            g_array_append_val(captured->files, *line);
        return is_flaw || is_file;
    }
    return true;
}

Captured *captured_parse(GString *report, GError **error)
{
    g_autoptr(Captured) captured = g_new(Captured, 1);
    *captured = (Captured){report,
                           {.flaws = lines_new()},
                           g_array_new(FALSE, FALSE, sizeof(CapturedResult)),
                           .fetched = lines_new(),
                           .files = lines_new(),
                           .not_kept = lines_new()};
    g_array_set_clear_func(captured->others, result_clear);
    CapturedResult *result = &captured->change;
    for (Span rest = span_of_string(report), type, name, value; span_take(&rest, '\0', &type);)
        if (!span_take(&rest, '\0', &name) || !span_take(&rest, '\0', &value) ||
            !take_line(captured, &(CapturedLine){type.data, name.data, value.data}, &result)) {
            error_set(error, "capture wrote a report that Postern cannot read");
            return NULL;
        }
    return g_steal_pointer(&captured);
}
