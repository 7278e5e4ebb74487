/* The state directory, where Postern keeps everything that outlasts a process. Throughout the code,
 * a parameter called `state` is its path. This module has its layout, the ids of runs, and the
 * locks on scratch directories. Its main parts:
 *
 *     runs/ID/      what a run leaves: record.json, output.log, network.jsonl, changes.pack,
 *                   publication.json, options.json, approvals/, history/
 *     names/NAME/   the ids of the runs that have this name
 *     scratch/ID/   the temporary files of a run or a command, locked by the process that uses them
 *     cache/        object stores, checkouts, mirrors, layers and unpacked images
 *     secrets/      the secret store
 *     ca/           the CA that signs the edge's TLS certificates
 *
 * A scratch directory that nobody has locked belongs to an idle thread, holds work that could not
 * be checked, or was left by a process that died. change/recovery.h deals with the last two. */
#pragma once

#include "base/error.h"

/* Names in runs/ID. */
#define RUN_RECORD "record.json"
#define RUN_OUTPUT "output.log"       /* see output_log.h */
#define RUN_DECISIONS "network.jsonl" /* the edge's decision on each request */
#define RUN_TALLY "tally.jsonl"       /* see tally_file.h */
#define RUN_ALLOWED "allowed.jsonl"   /* see late_rules.h */
#define RUN_PACK "changes.pack"       /* the change set's git objects */
#define RUN_LEDGER "publication.json" /* see ledger.h */
#define RUN_HISTORY "history"         /* see change/agent_history.h */

/* Returns the canonical path of $POSTERN_HOME, or else of $XDG_STATE_HOME/postern. Creates the
 * directory if it is missing, and fails if it belongs to another user. */
char *state_dir(GError **error);

/* These two return the path of `file` in runs/ID and in scratch/ID. If `file` is NULL, they return
 * the directory itself. */
char *state_run_path(const char *state, const char *id, const char *file);
char *state_scratch_path(const char *state, const char *id, const char *file);

/* Returns the run id for a time, in microseconds since 1970. Ids sort in order of time. */
char *state_id_at(gint64 time_us);

/* Whether `word` has the form of a whole id. The run need not exist. */
bool state_is_id(const char *word);

/* Returns the ids in the subdirectory `kind`, which is "runs" or "scratch", newest first. */
char **state_list(const char *state, const char *kind);

/* Returns the id of the one run whose id begins with `word`. Fails if none does, or several do. */
char *state_complete_id(const char *state, const char *word, GError **error);

/* A scratch directory that this process has locked. */
typedef struct {
    char *id; /* also the id of the run, if the directory is a run's */
    char *path;
    int lock;  /* a descriptor of the directory, which holds the lock */
    int maker; /* a locked file by which scratch_signal_maker() finds this process; or -1 */
} Scratch;

/* Creates and locks a scratch directory with a new id. */
Scratch *scratch_create(const char *state, GError **error);

/* Creates and locks a scratch directory with the id `given`, or with a new id if that is NULL.
 * Fails if the directory exists. */
Scratch *scratch_create_as(const char *state, const char *given, GError **error);

/* Locks an existing scratch directory that no process is using. If one is, the error has the code
 * ERROR_BUSY. */
Scratch *scratch_adopt(const char *state, const char *id, GError **error);

/* Sends the signal `number` to the process that created the scratch directory, and never to another
 * process that has been given its pid since. The error has the code ESRCH if that process has ended
 * or has unlocked the directory. */
bool scratch_signal_maker(const char *state, const char *id, int number, GError **error);

/* Returns the path of `name` in the scratch directory. */
char *scratch_path(const Scratch *scratch, const char *name);

/* Unlocks the directory and leaves it on disk. `scratch` may be NULL. */
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)
