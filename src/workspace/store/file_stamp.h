/* Computes the stamps by which file_cache.h knows that a file in the user's work tree is unchanged.
 * A stamp is a text that stays the same only as long as git would make the same blob of the file.
 * It has the file's device, inode, mode, size and times. For a file that git may convert, it also
 * covers git's settings, every attributes file that applies, and what HEAD has at the path. */
#pragma once

#include "workspace/git/work_tree.h"
#include "workspace/repository.h"

typedef struct Stamper Stamper;

/* `converts` says whether the files will be read with the user's filters and line-ending rules. */
Stamper *stamper_new(const Repository *repository, bool converts, GError **error);
void stamper_free(Stamper *stamper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stamper, stamper_free)

/* Sets *status as work_tree_stat() does, and *stamp to the stamp of `path`, whose entry in HEAD is
 * `in_head`. *stamp is NULL if the file changed so recently that a further change could leave its
 * times as they are. */
bool stamper_stamp(Stamper *stamper, const char *path, const Entry *in_head, struct stat *status,
                   char **stamp, GError **error);

/* Removes from `stamps`, which maps paths to stamps, each of `paths` whose blob could change while
 * its stamp stays the same: one with a filter program, or on a file system with unreliable times.
 * Call this before those files are read with `git`. */
bool stamper_drop_unsafe(const Stamper *stamper, const Git *git, Entries *paths, GHashTable *stamps,
                         GError **error);
