/* A stamp is a text that stays the same only as long as git would make the same blob of a file. It
 * has the file's device, inode, mode, size and times. For a file that git converts, it also covers
 * the settings, every attributes file that applies, and what HEAD has at the path. */
#pragma once

#include "workspace/git/work_tree.h"
#include "workspace/repository.h"

typedef struct Stamper Stamper;

Stamper *stamper_new(const Repository *repository, bool converts, GError **error);
void stamper_free(Stamper *stamper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stamper, stamper_free)

/* *status is as from work_tree_stat(). *stamp is NULL if the file changed so lately that a further
 * change could leave its times as they are. */
bool stamper_stamp(Stamper *stamper, const char *path, const Entry *in_head, struct stat *status,
                   char **stamp, GError **error);

/* Call this before `paths` are read with `git`. It removes from `stamps`, which is by path, those
 * that could stay the same while the blob changes. */
bool stamper_drop_unsafe(const Stamper *stamper, const Git *git, Entries *paths, GHashTable *stamps,
                         GError **error);
