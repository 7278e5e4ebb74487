#include "sync/live_apply.h"

#include "base/fd.h"
#include "base/file.h"
#include "change/commits/merge.h"
#include "change/delivery.h"
#include "change/judgement.h"
#include "state/record_file.h"

#include <fcntl.h>

#define MESSAGE "The files of the run that the gate has no finding in\n"

enum {
    APPLY_TRIES = 2
};

/* Returns NULL if a finding is about no one file, such as a rebase that is halfway. A finding in
 * the message of a commit has no path either, but concerns no file. */
static Entries *list_refused(const Record *record)
{
    g_autoptr(Entries) paths = entries_new();
    const json_t *findings = json_object_get(record->gate, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (json_get_string(finding, "path"))
            entries_set(paths, json_get_string(finding, "path"), &(Entry){0});
        else if (!json_get_string(finding, "commit"))
            return NULL;
    }
    return g_steal_pointer(&paths);
}

/* Makes `what` the run's files without the `refused` ones. The gate judges that anew, since a file
 * may be harmless only beside another, and its report may not have named them all. */
static bool judge_the_rest(const LiveApply *live, Deliverable *what, Entries *refused,
                           GError **error)
{
    g_auto(OpenChanges) opened = {0};
    g_autoptr(Merger) merger = delivery_open(live->state, what->record, &opened, error)
                                   ? merger_open(&opened.changes, error)
                                   : NULL;
    g_autoptr(Entries) edits = entries_new();
    if (!merger || !(what->scratch = scratch_create(live->state, error)) ||
        !entries_diff(&merger->git, merger->base, merger->tip, NULL, edits, error))
        return false;
    ENTRIES_FOREACH (node, refused)
        g_tree_remove(edits, g_tree_node_key(node));
    g_autofree char *tip =
        merger_commit_private(merger, merger->base, merger->base, edits, MESSAGE, error);
    g_autofree char *revisions = g_strconcat(tip, "\n^", merger->base, "\n", NULL);
    AUTO_CLOSE int pack_fd = tip ? file_open_nameless(what->scratch->path, error) : -1;
    if (pack_fd < 0 || !merger_write_pack(merger, revisions, pack_fd, error))
        return false;
    g_autofree char *dir = scratch_path(what->scratch, "judgement");
    what->pack_path = scratch_path(what->scratch, RUN_PACK);
    what->judged = what->judgement = record_new(what->id);

    judgement_make(&(Judgement){live->state, what->record,
                                &(RunResult){.tip = tip, .leftover = true}, false, pack_fd,
                                what->pack_path, dir, live->secrets},
                   what->judgement);
    return true;
}

static void note_waiting(Record *record, Entries *paths, const char *reason)
{
    ENTRIES_FOREACH (node, paths)
        omissions_add_path(record->sync.to_user, g_tree_node_key(node), reason);
}

/* If the first attempt finds files that need --force, the second leaves them out. */
static bool apply(const LiveApply *live, const Deliverable *what, Entries *refused, GError **error)
{
    for (int tries = APPLY_TRIES;;) {
        g_autoptr(Entries) conflicts = entries_new();
        g_autoptr(Entries) forceable = entries_new();
        g_autoptr(Entries) busy = entries_new();
        Unasked unasked = {refused, live->needing_force, forceable, conflicts, busy, live->written};
        g_auto(Delivered) delivered = {0};
        g_autoptr(GError) cause = NULL;
        if (delivery_make(what, &(DeliveryOptions){.unasked = &unasked}, &observer_silent,
                          &delivered, &cause)) {
            note_waiting(what->record, conflicts, WAITS_CONFLICT);
            note_waiting(what->record, busy, WAITS_BUSY);
            note_waiting(what->record, forceable, WAITS_FORCE);
            return true;
        }
        if (cause->code != ERROR_CONFLICT || --tries == 0) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
}

bool live_apply(const LiveApply *live, Record *record, GError **error)
{
    g_auto(Deliverable) what = delivery_main_change(live->state, record);
    GateVerdict verdict = record_verdict(record);
    g_autoptr(Entries) refused =
        verdict == GATE_REFUSE && record->tip && !record->from ? list_refused(record) : NULL;
    if (refused && !judge_the_rest(live, &what, refused, error))
        return false;
    GPtrArray *waiting = record->sync.to_user;
    codec_remove(&omission_codec, waiting, 0, G_MAXUINT);
    if (record_verdict(what.judged) < GATE_EMPTY)
        omissions_add_path(waiting, NULL, WAITS_REFUSED);
    else if ((what.judged->tip || record_undoes_apply(what.judged)) &&
             !apply(live, &what, refused, error))
        return false;
    if (refused && record_verdict(what.judged) >= GATE_EMPTY)
        note_waiting(record, refused, WAITS_REFUSED);
    for (guint i = 0; i < record->held_back->len; i++)
        omissions_add_path(waiting, ((const Omission *)record->held_back->pdata[i])->path,
                           WAITS_HELD);
    return record_save(live->state, record, error);
}
