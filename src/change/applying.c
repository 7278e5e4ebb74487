#include "change/applying.h"

#include "base/file.h"
#include "base/text.h"
#include "change/commits/selection.h"
#include "change/work_tree/apply.h"
#include "state/record_file.h"
#include "state/undo_log.h"
#include "workspace/capture.h"

#include <unistd.h>

char *applying_command(const Deliverable *what, const char *verb)
{
    g_autofree char *name = what->ref ? text_shell_word(what->ref) : NULL;
    return g_strconcat("postern ", verb, " ", what->id, name ? " --ref " : NULL, name, NULL);
}

static bool confirm(const void *data, const HeldBack *held)
{
    const Observer *observer = data;
    g_autofree char *list = held_back_describe(held);
    g_autofree char *question =
        g_strconcat("the change would destroy work that is in none of your commits:\n", list, NULL);
    observer_busy(observer, NULL);
    return observer->confirm && observer->confirm(question, "Apply that too?");
}

/* Updates the record's `held_back` for the paths that this apply covered. What an earlier apply
 * held back of other paths stays in the list. */
static void note_held_back(Record *record, const ApplyRequest *request, const HeldBack *held)
{
    static const char *const reasons[] = {
        [HELD_DELETION] = "deletion", [HELD_REVERT] = "revert", [HELD_OVERWRITE] = "overwrite"};
    GPtrArray *list = record->held_back;
    for (guint i = list->len; i-- > 0;)
        if (selection_has(request->selection, ((const Omission *)list->pdata[i])->path ?: ""))
            codec_remove(&omission_codec, list, i, 1);
    for (HeldKind kind = 0; kind < HELD_KINDS; kind++) {
        if (held_back_count(held, kind) == 0)
            continue;
        ENTRIES_FOREACH (node, held->paths[kind])
            omissions_add_path(list, g_tree_node_key(node), reasons[kind]);
    }
}

/* Records how much of the change is applied, so that the next apply of this run, or of one that
 * continues it, starts from there. */
static bool note_applied(const Deliverable *what, const ChangeSet *changes,
                         const ApplyRequest *request, const ApplyOutcome *outcome, GError **error)
{
    Record *record = what->record;
    if (outcome->waiting == 0 && what->judged == record && record->being_written->len == 0 &&
        (request->commits || !record_has_only_commits(record)))
        record_set_now(&record->applied);
    /* A live run's base may move, so its record cannot leave that implied. */
    const char *from = changes->from ?: record_has_ended(record) ? NULL : record->repository.base;
    if (outcome->part_tip)
        return undo_log_set_applied(what->state, record, outcome->part_tip, from,
                                    request->part_pack_path, error);
    return !request->is_remembered ||
           undo_log_set_applied(what->state, record, changes->tip, from, changes->pack_path, error);
}

static bool note_outcome(const Deliverable *what, const ChangeSet *changes,
                         const ApplyRequest *request, const ApplyOutcome *outcome, GError **error)
{
    Record *record = what->record;
    note_held_back(record, request, &outcome->held);
    if (outcome->overridden->len > 0 || record_can_force(what->judged))
        record_set_now(&record->forced);
    codec_set_text(&record->error, NULL);
    return ((what->ref || note_applied(what, changes, request, outcome, error)) &&
            record_save(what->state, record, error)) ||
           fail_prefix(error, "the change is applied, but the run's record does not say so: ");
}

static void add_paths(GString *text, const char *before, Entries *paths, const char *after)
{
    g_autofree char *names = merger_name_paths(paths);
    if (*names)
        g_string_append_printf(text, "%s%s\n%s\n", before, names, after);
}

/* Reports conflicts and held-back paths. Fails with ERROR_INCOMPLETE if the user has more to do
 * before they have all of the run's work that they asked for. */
static bool tell(const Deliverable *what, const ApplyOutcome *outcome, const Observer *observer,
                 GError **error)
{
    observer_busy(observer, NULL);
    if (outcome->overridden->len > 0)
        observer_say(observer, NOTICE_INFO, "%s", g_strchomp(outcome->overridden->str));
    g_autofree char *apply = applying_command(what, "apply"),
                    *diff = applying_command(what, "diff");
    g_autofree char *held = held_back_describe(&outcome->held);
    g_autofree char *to_read = g_strdup_printf("to see the run's side: %s -- PATH", diff);
    g_autoptr(GString) text = g_string_new(NULL);
    add_paths(text, "these files now have conflict markers: ", outcome->marked,
              "edit them to resolve the conflicts");
    add_paths(text,
              "markers cannot show a conflict over a binary file, a symlink, a deletion or a\n"
              "directory, so your side stays as it is: ",
              outcome->unmarkable, to_read);
    bool is_complete = text->len == 0 && held_back_count(&outcome->held, HELD_OVERWRITE) == 0;
    if (held)
        g_string_append_printf(text,
                               "held back, to keep work that is in none of your commits:\n%s\n"
                               "to take that too: %s --force [-- PATH...]",
                               held, apply);
    if (held && is_complete)
        observer_say(observer, NOTICE_WARNING, "%s", text->str);
    return is_complete || fail_as(ERROR_INCOMPLETE, error, "%s", g_strchomp(text->str));
}

/* `install` holds the lock on the work tree. */
static bool apply_and_note(const Deliverable *what, const OpenChanges *opened, Install *install,
                           ApplyRequest request, ApplyOutcome *outcome, GError **error)
{
    unsigned number = undo_log_count(what->state, what->id) + 1;
    g_autofree char *journal_path = undo_log_path(what->state, what->id, number);
    g_autofree char *dir = g_path_get_dirname(journal_path);
    g_autofree char *part_pack_path = g_build_filename(dir, "part.pack", NULL);
    g_autoptr(json_t) note = undo_log_remember(what->record, request.unasked != NULL);
    request.journal_path = journal_path;
    request.journal_note = note;
    request.journal_always = number == 1 && !request.unasked;
    request.part_pack_path = what->ref ? NULL : part_pack_path;
    if (!install_check_none_killed(install, error) || !file_make_dirs(dir, error) ||
        !undo_log_mark(opened->scratch, what->id, number, PENDING_APPLY, error))
        return false;
    bool done = change_set_apply(&opened->changes, install, &request, outcome, error) &&
                note_outcome(what, &opened->changes, &request, outcome, error);
    undo_log_unmark(opened->scratch);
    unlink(part_pack_path);
    if (done || undo_log_count(what->state, what->id) < number)
        return done;
    g_autoptr(GError) cause = g_steal_pointer(error);
    return fail(error, "%s\nto put your files back: postern undo %s", cause->message, what->id);
}

static Entries *list_skipped(const Record *record, const Unasked *unasked)
{
    Entries *paths = entries_new();
    for (guint i = 0; i < record->being_written->len; i++)
        entries_set(paths, ((const Omission *)record->being_written->pdata[i])->path ?: "",
                    &(Entry){0});
    if (unasked && unasked->refused)
        entries_add_all(paths, unasked->refused);
    return paths;
}

static Entries *list_ignored(const Record *record)
{
    Entries *paths = entries_new();
    for (guint i = 0; i < record->kept->len; i++) {
        const RunResult *result = record->kept->pdata[i];
        if (g_str_equal(result->kind, capture_line_names.words[CAPTURE_LINE_IGNORED]))
            entries_set(paths, result->name, &(Entry){0});
    }
    for (guint i = 0; i < record->not_kept->len; i++)
        entries_set(paths, ((const Omission *)record->not_kept->pdata[i])->name ?: "", &(Entry){0});
    return paths;
}

bool applying_perform(const Deliverable *what, const OpenChanges *opened,
                      const DeliveryOptions *options, const Observer *observer,
                      Delivered *delivered, GError **error)
{
    g_auto(GStrv) selection = NULL;
    if (options->paths && !(selection = selection_parse(delivered->root, options->paths, error)))
        return false;
    const Record *progress = what->ref ? what->judged : what->record;
    const char *earlier = progress->applied_tip;
    g_autofree char *earlier_pack =
        earlier ? undo_log_pack_path(what->state, what->id, earlier) : NULL;
    g_autofree char *command = applying_command(what, "apply");
    g_autoptr(Entries) skipped = list_skipped(progress, options->unasked);
    g_autoptr(Entries) ignored = list_ignored(progress);
    ApplyRequest request = {.selection = (const char *const *)selection,
                            .skipped = skipped,
                            .ignored = ignored,
                            .is_remembered = earlier || !record_has_ended(what->record),
                            .force = options->force,
                            .markers = options->markers,
                            .commits = options->commits,
                            .applied = {earlier, progress->applied_from, earlier_pack},
                            .again = !options->unasked && (selection || progress->applied),
                            .unasked = options->unasked,
                            .applied_may_have_moved =
                                progress->left_behind > 0 || progress->change_of.name,
                            .confirm = confirm,
                            .data = observer,
                            .command = command};
    g_auto(ApplyOutcome) outcome = {0};
    g_autoptr(Install) install = install_open(delivered->root, what->id, error);
    if (install)
        install->expects_writers = options->unasked != NULL;
    if (!install || !apply_and_note(what, opened, install, request, &outcome, error))
        return false;
    g_clear_pointer(&install, install_free);
    delivered->file_count = outcome.file_count;
    delivered->commit_count = outcome.commit_count;
    delivered->waiting = outcome.waiting;
    if (!options->unasked)
        return tell(what, &outcome, observer, error);
    entries_add_all(options->unasked->conflicts, outcome.unmarkable);
    return true;
}
