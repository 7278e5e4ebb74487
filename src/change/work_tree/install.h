/* Makes a set of edits in the user's work tree: all of them, or none. The order of calls is
 * install_observe(), install_make_temp_dir(), writing the new files, install_place(), and then
 * install_remove_stage() or install_roll_back(). */
#pragma once

#include "workspace/git/work_tree.h"

#include <signal.h>

typedef struct {
    char *root;
    int root_fd;
    char *temp_dir;    /* the name of the staging directory */
    char *new_prefix;  /* ahead of a path, where its new file is staged */
    Entries *old_dirs; /* the caller's, or NULL: directories to keep, or to make with this mode */
    GHashTable *observed; /* path to struct stat */
    GArray *steps;
    sigset_t signals;
} Install;

/* Waits for any other apply or undo in this work tree. The lock lasts as long as the result. */
Install *install_open(const char *root, const char *run_id, GError **error);
void install_free(Install *install);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Install, install_free)

/* Fails if the work tree has a staging directory. */
bool install_check_none_killed(const Install *install, GError **error);

/* Notes what the path is like now. install_place() stops if it has changed since. */
bool install_observe(Install *install, const char *path, GError **error);

/* From here on, signals wait until install_free(). */
bool install_make_temp_dir(Install *install, GError **error);

/* Of the staged file for `path`. */
bool install_set_permissions(const Install *install, const char *path, mode_t mode, GError **error);

bool install_deletes(Entries *edits, const char *path);

/* Deletes each path whose entry is empty, and moves the staged file to each other path. */
bool install_place(Install *install, Entries *edits, GError **error);

bool install_make_dir(Install *install, const char *path, GError **error);

/* After a failure, which `error` holds. False if a file could not be put back. */
bool install_roll_back(Install *install, GError **error);

/* As git does, removes the directories that a deletion emptied, except the current one. */
void install_prune_dirs(const Install *install, const char *deleted);

/* After a kill: puts the path's file back if it was moved aside and nothing took its place. */
void install_rescue(const Install *install, const char *path);

bool install_remove_stage(const Install *install, GError **error);
