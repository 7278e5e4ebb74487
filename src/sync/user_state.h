/* Decides whether the user's work tree is, for now, the work that a live run is part of. While they
 * are on another branch, have stashed the run's edits, or are in the middle of a git command, what
 * changes in their files is no edit of theirs. No edit should then cross in either direction. */
#pragma once

#include "model/record.h"

/* Fails, and says what to do, if the work tree has moved away. Otherwise notes its present branch
 * and stashes in the record's `sync`. With `accepts`, it does that wherever the work tree is. */
bool user_state_follow(Record *record, bool accepts, GError **error);

/* Fails if a git command is changing the work tree whose git directory is `git_dir`. */
bool user_state_check_still(const char *git_dir, GError **error);
