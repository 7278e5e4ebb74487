/* Compares the files that two runs ended with, for `postern diff RUN RUN`. The runs may have
 * started from different commits. The output holds text that the runs wrote, and is not made safe
 * for a terminal here. */
#pragma once

#include "change/commits/diff.h"

/* The files that a run ended with, whatever the gate's verdict. Starts as COMPARED_RUN_NONE. */
typedef struct {
    const Record *record;
    int pack_fd; /* the run's change set; -1 if it changed nothing */
} ComparedRun;

#define COMPARED_RUN_NONE \
    {                     \
        NULL, -1          \
    }

/* Fails if the run has no repository, or has work that is in no change set. `compared` borrows
 * `record`. A live run's record can be unlocked afterwards. */
bool compared_run_open(const char *state, const Record *record, ComparedRun *compared,
                       GError **error);
void compared_run_close(ComparedRun *compared);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ComparedRun, compared_run_close)

/* Writes to `out_fd` the diff that turns the files of `from` into those of `to`. `paths` limits it
 * to the paths that the user typed, or is NULL. Unless `files` is NULL, appends to that JSON array
 * the "path" and "status" of each file that differs. */
bool comparison_write(const char *state, const ComparedRun *from, const ComparedRun *to,
                      DiffFormat format, const char *const *paths, int out_fd, json_t *files,
                      GError **error);
