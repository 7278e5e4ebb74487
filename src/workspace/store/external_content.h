/* External content is what a commit only points to: the tracked files of submodules, and files in
 * Git LFS. A run gets it from the user's work tree, since Postern fetches nothing. This module
 * lists that content when a workspace is made. In a repository that has none, it runs no git. */
#pragma once

#include "workspace/git/entries.h"
#include "workspace/repository.h"

enum {
    EXTERNAL_FILES_MAX = 200000,
    EXTERNAL_GIB_MAX = 8,
};

/* Returns the files to copy from disk, each with the empty entry, and also the path of each
 * submodule that has some of them, with the mode MODE_SUBMODULE. Adds a message to `warnings` for
 * content that is missing or past the limits above. Nothing is taken from the directory `excluded`,
 * which is relative to the top of the work tree, or NULL. */
Entries *external_content_list(const Repository *repository, const char *excluded,
                               GPtrArray *warnings, GError **error);

/* For a run that gets no external content: adds a warning if the checkout at the path `tree` uses
 * submodules or Git LFS. `who` names the kind of run, as in "a public run or a review". */
void external_content_warn_of_none(const char *tree, const char *who, GPtrArray *warnings);

/* Returns the name that .gitmodules gives each submodule in `external`, one on each line.
 * `external` is from external_content_list(). */
char *external_content_submodule_names(const Repository *repository, Entries *external);

/* Returns text for a warning: the first few of `paths`, safe to print, and how many more there
 * are. */
char *external_content_name_paths(const GPtrArray *paths);
