/* The content that a commit only points to, and that a run gets from the user's checkout: the
 * tracked files of submodules, and files in Git LFS. A repository that has neither runs no git for
 * this. */
#pragma once

#include "workspace/git/entries.h"
#include "workspace/repository.h"

enum {
    EXTERNAL_FILES_MAX = 200000,
    EXTERNAL_GIB_MAX = 8,
};

/* The paths to take as they are on disk, each with an empty entry; and the path of each submodule
 * that they are in, with the mode MODE_SUBMODULE. Adds a warning for what must be left out. Nothing
 * is taken from the directory `withheld`, which may be NULL. */
Entries *external_content_list(const Repository *repository, const char *excluded,
                               GPtrArray *warnings, GError **error);

/* Warns that `who` gets no such content, if the files at `tree` point to any. */
void external_content_warn_of_none(const char *tree, const char *who, GPtrArray *warnings);

/* The names that .gitmodules gives the submodules, one a line. */
char *external_content_submodule_names(const Repository *repository, Entries *external);

/* For a warning: the first few of `paths`, and how many more there are. */
char *external_content_name_paths(const GPtrArray *paths);
