/* `postern undo`: takes a run's change back out of the user's work tree, one apply at a time and
 * the latest first. The edits that the user has made since are kept. This module also cleans up
 * after an apply or an undo that was killed. */
#pragma once

#include "model/observer.h"
#include "state/state.h"

/* Returns the id of the run that was applied last in the repository around the current directory,
 * or in any repository if the current directory is in none. For a run on several repositories, this
 * is the id of the run as a whole. */
char *undo_find_last(const char *state, GError **error);

/* Undoes the latest apply of run `id` in each of its repositories, and tells `observer` what was
 * done. If the user's later edits conflict, the error has the code ERROR_CONFLICT and nothing has
 * changed. With `force`, such a file is restored anyway, and the edited version is kept beside
 * it. */
bool undo_run(const char *state, const char *id, bool force, const Observer *observer,
              GError **error);

/* For an abandoned scratch directory: if its command was killed during an apply, rolls the apply
 * back; if during an undo, finishes the undo. Reports to `observer`, failures included. */
void undo_recover(const char *state, const Scratch *scratch, const Observer *observer);
