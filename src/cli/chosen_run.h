/* Finds and loads the one run that a command such as `postern show`, `diff` or `apply` acts on.
 * The user names the run by its id, by the start of its id, or as "last".
 *
 * The record that a command gets is up to date. If the run was interrupted, its work is
 * recovered first. If the run has not ended, its present files go
 * through the gate, and its record stays locked while the command uses the result. */
#pragma once

#include "base/json.h"
#include "cli/progress.h"
#include "model/record_facts.h"

/* Start with a zeroed struct, set the first four fields if needed, and then call
 * chosen_run_open() or chosen_run_find(), which fill in the rest. */
typedef struct {
    bool as_stored;     /* load a live run's record as it is, without running the gate */
    bool takes_paths;   /* the command accepts "-- PATH..." after the run */
    bool shows_summary; /* the command prints the run's summary, so no part of that is said here */
    bool needs_live;    /* if no run is named, the one that is live here is meant, not the last */
    char **paths;       /* those paths; NULL if none were given */
    bool was_recovered; /* the run had been interrupted, and this command recovered it */
    Progress progress;
    char *state; /* the path of Postern's state directory */
    Record *record;
    const char *id; /* borrowed from `record` */
    bool is_locked; /* the run has not ended, and `lock` was taken */
    int lock;       /* a descriptor that holds the record's lock; -1 once released */
} ChosenRun;

/* Parses `postern NAME [OPTION...] [RUN]` and loads that run, or the last run if none is named.
 * `argv`, `summary` and `entries` are as for command_parse(). On failure, prints the reason and
 * returns false. */
bool chosen_run_open(ChosenRun *run, char ***argv, const char *summary,
                     const GOptionEntry *entries);

/* Loads the run that the user named with `word`, for a command that parses its own arguments. On
 * failure, prints the reason and returns false. */
bool chosen_run_find(ChosenRun *run, const char *word);

/* Releases the lock early. Call this before writing much output, so that a slow reader
 * such as a pager does not hold up the run, or other commands on it. */
void chosen_run_unlock(ChosenRun *run);

void chosen_run_clear(ChosenRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChosenRun, chosen_run_clear)
