/* What a run keeps of its applies:
 *
 *     runs/ID/undo/N             the journal of its Nth apply that has not been undone, from 1
 *     runs/ID/applied-TIP.pack   the objects of each commit that was its record's "applied_tip"
 *
 * While files are being changed, the command's scratch directory has a mark that names the journal.
 * A scratch directory that was abandoned with the mark in it is how a kill is found. */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "state/state.h"

unsigned undo_log_count(const char *state, const char *id);
char *undo_log_path(const char *state, const char *id, unsigned number);

char *undo_log_pack_path(const char *state, const char *id, const char *tip);

/* Sets "applied_tip" and "applied_from", and keeps the pack. `tip` and `from` may be NULL. */
bool undo_log_set_applied(const char *state, Record *record, const char *tip, const char *from,
                          const char *pack_path, GError **error);

/* Tells a follow-up what has been applied of the change that it goes on with. */
bool undo_log_inherit(const char *state, const Record *earlier, Record *record, GError **error);

/* For a journal's note: the record's members before an apply. */
json_t *undo_log_remember(const Record *record);

/* `before` is such a note, read by record_from_part(). */
void undo_log_put_back(Record *record, const Record *before);

typedef enum {
    PENDING_APPLY,
    PENDING_UNDO,
    PENDING_FORCED_UNDO,
} PendingKind;

typedef struct {
    char id[32];
    unsigned number;
    PendingKind kind;
} Pending;

bool undo_log_mark(const Scratch *scratch, const char *id, unsigned number, PendingKind kind,
                   GError **error);
void undo_log_unmark(const Scratch *scratch);
bool undo_log_find_mark(const Scratch *scratch, Pending *pending);
