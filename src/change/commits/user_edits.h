/* Separates the user's edits from a run's work. The user's edits are all that the user had not
 * committed when the run began, staged or not, and all that `postern sync` has carried in. The run
 * sees them, and may commit them along with its own work, as `git add -A` does. They must not be
 * published, so replay.c uses this module to work out each file as it would be without them. The
 * "tip" is the last commit of the run's change set. */
#pragma once

#include "change/commits/merge.h"

typedef struct UserEdits UserEdits;

/* Finds the user's edits, and where the run moved those files. The result borrows `merger`. */
UserEdits *user_edits_read(const Merger *merger, GError **error);
void user_edits_free(UserEdits *user_edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UserEdits, user_edits_free)

/* Whether the user had any uncommitted work. */
bool user_edits_exist(const UserEdits *user_edits);

/* Declares that the file versions in `commit`, which the run did not make, have none of the user's
 * edits, even where they have the same content. */
bool user_edits_except(UserEdits *user_edits, const char *commit, GError **error);

/* Sets *result to what the file version `entry` at `path` would be without the user's edits. Sets
 * *is_separated to false if the run's work in that file cannot be told from the user's. */
bool user_edits_take_out(UserEdits *user_edits, const char *path, const Entry *entry, Entry *result,
                         bool *is_separated, GError **error);

/* Adds to `conflicts` each of `paths` whose version in the tip cannot be separated from the user's
 * edits. */
bool user_edits_find_inseparable(UserEdits *user_edits, Entries *paths, Entries *conflicts,
                                 GError **error);

/* A file that the user had deleted without committing stays in the history. Adds each such file to
 * `conflicts` if `edits` need its path for a directory, or put a file in place of its directory. */
void user_edits_find_obstacles(const UserEdits *user_edits, Entries *edits, Entries *conflicts);
