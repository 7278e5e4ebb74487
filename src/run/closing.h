/* The last steps of a run: saving its records and removing its files, in an order that cannot lose
 * its work. Only run.c calls these functions. */
#pragma once

#include "run/context.h"

/* Removes the run's temporary files, after rescuing any git worktree that the run made among them
 * (change/worktree_rescue.h). Call this when the sandbox is dead, before the change is
 * collected. */
void closing_clear_temporary_files(Run *run);

/* Saves the record of each of the run's repositories. If that fails, a run that had started keeps
 * its files for `postern recover`, and a run that had not is removed. */
bool closing_save(const Run *run, GError **error);

/* Removes the scratch directories, except for what a record says is still needed. Call this only
 * after the records are saved. A failure is shown as a notice. */
void closing_clean_up(const Run *run);

/* For --live: applies what the run wrote after the last round, whatever its exit code. A failure
 * goes in the record. */
void closing_apply_live(const Run *run);
