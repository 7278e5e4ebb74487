/* The run that a command is about. */
#pragma once

#include "base/json.h"
#include "cli/progress.h"
#include "model/record_facts.h"

typedef struct {
    bool as_stored;     /* the caller's to set: a live thread's change is not looked at anew */
    bool takes_paths;   /* the caller's to set: "-- PATH..." may follow */
    char **paths;       /* NULL if there are none */
    bool was_recovered; /* just now, after an interruption */
    Progress progress;
    char *state;
    Record *record;
    const char *id;
    bool is_locked; /* a thread is, for as long as this lasts */
    int lock;
} ChosenRun;

/* Parses `postern NAME [OPTION...] [RUN]`, where the run defaults to the last. Says what is wrong
 * if it fails. */
bool chosen_run_open(ChosenRun *run, char ***argv, const char *summary,
                     const GOptionEntry *entries);

/* For a command that parses its own arguments. `word` is what was typed for the run. */
bool chosen_run_find(ChosenRun *run, const char *word);

/* Ahead of output, for which a reader may make us wait. */
void chosen_run_unlock(ChosenRun *run);

void chosen_run_clear(ChosenRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChosenRun, chosen_run_clear)
