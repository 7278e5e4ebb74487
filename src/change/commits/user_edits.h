/* The user's drafts: all that they had not committed when a run began, staged or not. A run may
 * commit those along with its own work, as `git add -A` does. This takes them out again. */
#pragma once

#include "change/commits/merge.h"

typedef struct Drafts Drafts;

Drafts *drafts_read(const Merger *merger, GError **error);
void drafts_free(Drafts *drafts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Drafts, drafts_free)

bool drafts_exist(const Drafts *drafts);

/* Declares that the files of someone else's commit are no drafts, even where they look alike. */
bool drafts_except(Drafts *drafts, const char *commit, GError **error);

/* Sets *result to what `entry` at `path` would be without the drafts. *is_parted is false if the
 * run's work there cannot be told from the user's. */
bool drafts_take_out(Drafts *drafts, const char *path, const Entry *entry, Entry *result,
                     bool *is_parted, GError **error);

/* A committed file that the user had removed stays in the history, and may be in the way of
 * `edits`. Adds such files to `conflicts`. */
void drafts_find_obstacles(const Drafts *drafts, Entries *edits, Entries *conflicts);
