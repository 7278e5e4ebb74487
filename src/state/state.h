/* Where Postern keeps things:
 *
 *     runs/ID/      what a run leaves: record.json, output.log, network.jsonl, changes.pack,
 *                   publication.json, approvals/, history/
 *     scratch/ID/   what it needs while it lasts; locked by the process that uses it
 *     cache/        object stores, checkouts, mirrors, layers and unpacked images
 *     secrets/      the secret store
 *     ca/           this installation's certificate authority */
#pragma once

#include "base/error.h"

#define RUN_RECORD "record.json"
#define RUN_OUTPUT "output.log"
#define RUN_DECISIONS "network.jsonl"
#define RUN_PACK "changes.pack"
#define RUN_LEDGER "publication.json"
#define RUN_HISTORY "history"

/* $POSTERN_HOME, else $XDG_STATE_HOME/postern: canonical, ours, and made if it is missing. */
char *state_dir(GError **error);

/* `file` may be NULL, for the directory. */
char *state_run_path(const char *state, const char *id, const char *file);
char *state_scratch_path(const char *state, const char *id, const char *file);

char *state_id_at(gint64 time_us);
bool state_is_id(const char *word);

/* The ids in "runs" or "scratch", newest first. */
char **state_list(const char *state, const char *kind);

/* The id of the one run whose id begins with `word`. It is an error if none does, or several do. */
char *state_complete_id(const char *state, const char *word, GError **error);

typedef struct {
    char *id; /* sorts by time */
    char *path;
    int lock;
    int maker; /* by which scratch_signal_maker() finds this process; or -1 */
} Scratch;

/* A new, locked directory with a new id. */
Scratch *scratch_create(const char *state, GError **error);

/* The same with this id, unless it is NULL. */
Scratch *scratch_create_as(const char *state, const char *given, GError **error);

/* Locks one whose user is gone. NULL with the code ERROR_BUSY if it is in use. */
Scratch *scratch_adopt(const char *state, const char *id, GError **error);

/* Signals the process that made the directory, and never one that has its pid since. The code is
 * ESRCH if it has ended or has let the directory go. */
bool scratch_signal_maker(const char *state, const char *id, int number, GError **error);

char *scratch_path(const Scratch *scratch, const char *name);

/* Unlocks it and leaves it on disk. */
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)
