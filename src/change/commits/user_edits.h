/* The user's drafts: all that they had not committed when a run began, staged or not. A run may
 * commit those along with its own work, as `git add -A` does. This takes them out again. */
#pragma once

#include "change/commits/merge.h"

typedef struct UserEdits UserEdits;

UserEdits *user_edits_read(const Merger *merger, GError **error);
void user_edits_free(UserEdits *user_edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UserEdits, user_edits_free)

bool user_edits_exist(const UserEdits *user_edits);

/* Declares that the files of someone else's commit are no drafts, even where they look alike. */
bool user_edits_except(UserEdits *user_edits, const char *commit, GError **error);

/* Sets *result to what `entry` at `path` would be without the drafts. *is_separated is false if the
 * run's work there cannot be told from the user's. */
bool user_edits_take_out(UserEdits *user_edits, const char *path, const Entry *entry, Entry *result,
                         bool *is_separated, GError **error);

bool user_edits_find_inseparable(UserEdits *user_edits, Entries *paths, Entries *conflicts,
                                 GError **error);

/* A committed file that the user had removed stays in the history, and may be in the way of
 * `edits`. Adds such files to `conflicts`. */
void user_edits_find_obstacles(const UserEdits *user_edits, Entries *edits, Entries *conflicts);
