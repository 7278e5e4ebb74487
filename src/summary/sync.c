#include "summary/sync.h"

#include "model/record_facts.h"

enum {
    PATHS_NAMED_MAX = 5
};

typedef struct {
    bool is_to_run;
    const char *reason;
    const char *why;
    const char *command; /* the next step, or NULL */
    bool can_keep_own;   /* the user can also give the run their version */
} Explanation;

static const Explanation explanations[] = {
    {false, WAITS_REFUSED, "the gate did not pass it", "show"},
    {false, WAITS_CONFLICT, "it conflicts with yours", "apply --markers", true},
    {false, WAITS_HELD, "it would destroy work in your files", "apply --force", true},
    {false, WAITS_FORCE, "it changes your git's hooks, settings, attributes or ignore rules",
     "diff"},
    {false, WAITS_BUSY, "a program of yours is writing there"},
    {true, WAITS_CONFLICT, "it conflicts with the run's", "apply --markers", true},
    {true, WAITS_BUSY, "the run is writing there"},
    {true, WAITS_LARGE, "the file is over 15 MiB"},
    {true, WAITS_EXTERNAL, "submodules and files in Git LFS are not synced"},
    {true, WAITS_UNWRITABLE, "the run's file cannot be written"},
};

/* Names the first few paths of `list` that have this `reason`. Returns NULL if there are none. */
static char *name_paths(const GPtrArray *list, const char *reason)
{
    g_autoptr(GString) paths = g_string_new("");
    unsigned count = 0;
    for (guint i = 0; i < list->len; i++) {
        const Omission *each = list->pdata[i];
        if (g_str_equal(each->reason, reason) && ++count <= PATHS_NAMED_MAX)
            g_string_append_printf(paths, "%s%s", paths->len ? ", " : "", each->path ?: "");
    }
    if (count > PATHS_NAMED_MAX)
        g_string_append_printf(paths, " and %u more", count - PATHS_NAMED_MAX);
    return count > 0 ? g_utf8_make_valid(paths->str, -1) : NULL;
}

static char *describe(const Record *record, const Explanation *kind)
{
    g_autofree char *paths =
        name_paths(kind->is_to_run ? record->sync.to_run : record->sync.to_user, kind->reason);
    if (!paths)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s%s is not in %s, because %s",
                    kind->is_to_run ? "your" : "the run's", *paths ? "edit of " : "change", paths,
                    kind->is_to_run ? "the run" : "your work tree", kind->why);
    if (kind->command)
        g_string_append_printf(text, ": postern %s %s", kind->command, record->id);
    if (kind->can_keep_own && !record_has_ended(record))
        g_string_append_printf(text, "; or to give the run yours: postern sync --force %s",
                               record->id);
    return g_string_free(text, FALSE);
}

char *summary_describe_being_written(const Record *record)
{
    g_autofree char *paths = name_paths(record->being_written, WAITS_BUSY);
    return paths ? g_strconcat("left out for now, because the run is writing there: ", paths, NULL)
                 : NULL;
}

char **summary_describe_waiting(const Record *record, bool is_full)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(explanations); i++) {
        const Explanation *kind = &explanations[i];
        /* A later `postern apply` may have taken what was waiting. */
        bool matters = kind->is_to_run                         ? !record_has_ended(record)
                       : g_str_equal(kind->reason, WAITS_HELD) ? record->held_back->len > 0
                                                               : !record->applied;
        g_autofree char *text = matters && (is_full || !g_str_equal(kind->reason, WAITS_BUSY))
                                    ? describe(record, kind)
                                    : NULL;
        if (text)
            g_strv_builder_add(lines, text);
    }
    if (record->sync.error) {
        g_autofree char *text = g_strconcat(
            "syncing has ", record->sync.live && !record_has_ended(record) ? "paused" : "stopped",
            ": ", record->sync.error, NULL);
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        g_strv_builder_add(lines, valid);
    }
    return g_strv_builder_end(lines);
}

void summary_add_sync(Lines *lines, const Record *record)
{
    lines_about(lines, "sync", LINE_FACT);
    if (record->sync.live && !record_has_ended(record))
        lines_add_text(lines, "live", STYLE_PLAIN, "edits are carried both ways as they are made");
    else if (record->sync.time)
        lines_add_text(lines, "synced", STYLE_PLAIN,
                       "it got later edits of yours, which are not part of its change");
    lines_about(lines, "sync", LINE_WARNING);
    g_autofree char *busy = summary_describe_being_written(record);
    lines_add_text(lines, "writing", STYLE_WARN, busy);
    g_auto(GStrv) waiting = summary_describe_waiting(record, true);
    for (char **text = waiting; *text; text++)
        lines_add_text(lines, text == waiting ? "waiting" : "", STYLE_WARN, *text);
}
