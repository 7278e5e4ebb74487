/* A list of earlier versions of files, kept as a chain of private commits. Each commit writes some
 * versions over those of its parent. `postern sync` keeps two such lists (model/record.h). */
#pragma once

#include "change/commits/merge.h"

/* Maps a path to a GArray of Entry: the versions that the list has of it. */
typedef GHashTable Versions;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Versions, g_hash_table_unref)

/* `chain` is the id of the last commit, or NULL for an empty list. */
Versions *versions_read(const Merger *merger, const char *chain, GError **error);

/* Whether `entry` has the content of one of the versions of `path`. */
bool versions_have(Versions *versions, const char *path, const Entry *entry);

/* Sets *found if `later` has a line that some version of `path` added to `original`, or if it
 * cannot be told because `later` is binary. */
bool versions_find_line(const Merger *merger, Versions *versions, const char *path,
                        const Entry *original, const Entry *later, bool *found, GError **error);
