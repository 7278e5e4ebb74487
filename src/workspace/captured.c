#include "workspace/captured.h"

#include "base/git.h"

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
    g_array_unref(captured->busy);
    g_array_unref(captured->not_kept);
    g_free(captured);
}

static bool is_other_result(int type)
{
    return type >= CAPTURE_LINE_BRANCH && type <= CAPTURE_LINE_DETACHED;
}

/* Adds one line to `captured`, or returns false if the line is not valid. *result is the result
 * that began last, which the following lines describe. */
static bool take_line(Captured *captured, const CapturedLine *line, CapturedResult **result)
{
    const char *tip = git_is_object_id(span_of(line->value)) ? line->value : NULL;
    switch (line->code) {
    case CAPTURE_LINE_CHANGE:
        *result = &captured->change;
        captured->change.tip = tip;
        return tip || !*line->value;
    case CAPTURE_LINE_BRANCH:
    case CAPTURE_LINE_WORKTREE:
    case CAPTURE_LINE_STASH:
    case CAPTURE_LINE_TAG:
    case CAPTURE_LINE_DETACHED:
        g_array_append_vals(captured->others,
                            &(CapturedResult){line->type, line->name, tip, .flaws = lines_new()},
                            1);
        *result = &g_array_index(captured->others, CapturedResult, captured->others->len - 1);
        return captured->others->len <= 3 * CAPTURE_RESULTS_MAX;
    case CAPTURE_LINE_CHANGE_OF:
        captured->change.kind = line->value;
        captured->change.name = line->name;
        return is_other_result(names_find(&capture_line_names, line->value));
    case CAPTURE_LINE_LEFTOVER:
        (*result)->is_leftover = true;
        return true;
    case CAPTURE_LINE_MOVED:
        (*result)->has_moved = true;
        return true;
    case CAPTURE_LINE_SET_ASIDE:
        captured->is_set_aside = true;
        return true;
    case CAPTURE_LINE_FETCHED:
        g_array_append_val(captured->fetched, *line);
        return tip != NULL;
    case CAPTURE_LINE_NOT_KEPT:
        g_array_append_val(captured->not_kept, *line);
        return true;
    case CAPTURE_LINE_BUSY:
        if (*result == &captured->change)
            g_array_append_val(captured->busy, *line);
        return true;
    case CAPTURE_LINE_HALFWAY:
        g_array_append_val((*result)->flaws, *line);
        return true;
    case CAPTURE_LINE_LARGE:
    case CAPTURE_LINE_INEXACT:
        g_array_append_val((*result)->flaws, *line);
        g_array_append_val(captured->files, *line);
        return true;
    case CAPTURE_LINE_IGNORED:
    case CAPTURE_LINE_SUBMODULE:
    case CAPTURE_LINE_INCLUDED:
        g_array_append_val(captured->files, *line);
        return true;
    }
    return false;
}

Captured *captured_parse(GString *report, GError **error)
{
    g_autoptr(Captured) captured = g_new(Captured, 1);
    *captured = (Captured){report,
                           {.flaws = lines_new()},
                           g_array_new(FALSE, FALSE, sizeof(CapturedResult)),
                           .fetched = lines_new(),
                           .files = lines_new(),
                           .busy = lines_new(),
                           .not_kept = lines_new()};
    g_array_set_clear_func(captured->others, result_clear);
    CapturedResult *result = &captured->change;
    for (Span rest = span_of_string(report), type, name, value; span_take(&rest, '\0', &type);) {
        int code = names_find(&capture_line_names, type.data);
        if (code < 0 || !span_take(&rest, '\0', &name) || !span_take(&rest, '\0', &value) ||
            !take_line(captured,
                       &(CapturedLine){type.data, name.data, value.data, (CaptureLineType)code},
                       &result)) {
            error_set(error, "postern-capture, which collects the run's work, wrote a report that "
                             "Postern cannot read");
            return NULL;
        }
    }
    return g_steal_pointer(&captured);
}
