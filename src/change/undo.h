/* Reverses a run's applies, the latest first. */
#pragma once

#include "model/observer.h"
#include "state/state.h"

/* The run that was last applied in the repository around the current directory, or anywhere if
 * there is no such repository. For a further repository of a run, that is the run itself. */
char *undo_find_last(const char *state, GError **error);

/* Undoes the latest apply of the run, and of each of its further repositories, and tells the
 * observer what it did. For a conflict, the error has the code ERROR_CONFLICT and nothing has
 * changed. `force` is as in change/work_tree/restore.h. */
bool undo_run(const char *state, const char *id, bool force, const Observer *observer,
              GError **error);

/* If the command that abandoned this directory was killed in an apply, rolls that back; if in an
 * undo, finishes it. */
void undo_recover(const char *state, const Scratch *scratch, const Observer *observer);
