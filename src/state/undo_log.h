/* The files that let `postern undo` reverse an apply, which is the merging of a run's change set
 * into the user's work tree. change/applying.c writes them and change/undo.c reads them.
 *
 *     runs/ID/undo/N             the journal of the run's Nth apply that has not been undone,
 *                                counting from 1; see change/work_tree/journal.h
 *     runs/ID/applied-TIP.pack   the git objects of each commit that has been the record's
 *                                `applied_tip`
 *
 * While an apply or an undo is changing files, the command's scratch directory has a mark that
 * names the journal. A mark in an abandoned scratch directory shows that the command was killed
 * halfway. */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "state/state.h"

/* Returns how many applies of the run can be undone, which is also the number of the latest
 * journal. */
unsigned undo_log_count(const char *state, const char *id);

/* Returns the path of the run's journal `number`. */
char *undo_log_path(const char *state, const char *id, unsigned number);

/* Returns the path of the run's pack for the applied commit `tip`. */
char *undo_log_pack_path(const char *state, const char *id, const char *tip);

/* Sets the record's `applied_tip` and `applied_from`, and keeps a hard link to `pack_path`, which
 * has the objects of `tip`. `tip` and `from` may be NULL. Does not save the record. */
bool undo_log_set_applied(const char *state, Record *record, const char *tip, const char *from,
                          const char *pack_path, GError **error);

/* For a run that continues `earlier`: copies to its `record` what has been applied of that run's
 * change, so that the same work is not applied twice. */
bool undo_log_inherit(const char *state, const Record *earlier, Record *record, GError **error);

/* Returns the fields of the record that an apply changes, to be stored as the journal's note. The
 * note also says whether the apply is one of --live. */
json_t *undo_log_remember(const Record *record, bool is_live);
bool undo_log_is_live(const json_t *note);

/* Restores those fields of `record` that an apply changed. `before` is the result of
 * undo_log_remember(), as read by record_from_part(). */
void undo_log_put_back(const char *state, Record *record, const Record *before);

/* What a command was doing. The mark stores the number, so the order must not change. */
typedef enum {
    PENDING_APPLY,
    PENDING_UNDO,
    PENDING_FORCED_UNDO,
} PendingKind;

/* The content of a mark. */
typedef struct {
    char id[32];     /* of the run */
    unsigned number; /* of the journal */
    PendingKind kind;
} Pending;

/* Puts the mark in the command's scratch directory, for journal `number` of run `id`. The mark is
 * on disk on return. */
bool undo_log_mark(const Scratch *scratch, const char *id, unsigned number, PendingKind kind,
                   GError **error);
void undo_log_unmark(const Scratch *scratch);

/* Reads the mark into *pending. Returns false if the directory has none. */
bool undo_log_find_mark(const Scratch *scratch, Pending *pending);
