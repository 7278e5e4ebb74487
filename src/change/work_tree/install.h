/* Makes a set of edits to the files in the user's work tree, for apply and undo: all of them, or
 * none. New files are first written in a temporary directory at the top of the work tree, and then
 * renamed into place. The order of calls is:
 *
 *   1. install_open(), and install_observe() for each path;
 *   2. install_make_temp_dir(), after which the caller writes each new file under `new_prefix`;
 *   3. install_place();
 *   4. install_remove_temp_dir() after a success, or install_roll_back() after a failure.
 *
 * All paths are relative to the top of the work tree. */
#pragma once

#include "workspace/git/work_tree.h"

#include <signal.h>

#define INSTALL_TEMP_DIR_PREFIX ".postern-apply-"

typedef struct {
    char *root;
    int root_fd;
    char *temp_dir;   /* the name of the temporary directory */
    char *new_prefix; /* the new file for PATH is written at this prefix followed by PATH */
    /* Directories that must not be pruned, and that get the mode of their entry if they have to be
     * made. The caller sets and owns this; it may be NULL. */
    Entries *old_dirs;
    /* The caller sets this if the user may be writing the files meanwhile. A file that some program
     * has open for writing is then not replaced (base/file_lease.h). */
    bool expects_writers;
    int wanted_fd;        /* the lease on a file that a program waits to write, or -1 */
    GHashTable *observed; /* maps each path to its struct stat, from install_observe() */
    GArray *steps;        /* what has been done, for a rollback */
    sigset_t signals;     /* the signal mask to restore */
} Install;

/* Locks the work tree at `root` until install_free(), after waiting for any other apply or undo
 * there. `run_id` goes into the name of the temporary directory. */
Install *install_open(const char *root, const char *run_id, GError **error);
void install_free(Install *install);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Install, install_free)

/* Fails if the work tree still has the temporary directory of an apply that was killed. */
bool install_check_none_killed(const Install *install, GError **error);

/* With `expects_writers`: whether some program has the file `path` open for writing. */
bool install_is_being_written(const Install *install, const char *path);

/* Notes the state of `path` now. install_place() fails with ERROR_BUSY if the path has changed
 * since. */
bool install_observe(Install *install, const char *path, GError **error);

/* Makes the temporary directory, and blocks signals until install_free(). */
bool install_make_temp_dir(Install *install, GError **error);

/* Sets the permissions of the new file for `path`, before it is moved into place. */
bool install_set_permissions(const Install *install, const char *path, mode_t mode, GError **error);

/* Whether `edits` delete `path`, which they do by giving it the empty entry. */
bool install_deletes(Entries *edits, const char *path);

/* Deletes each path that `edits` delete, and moves the new file to each of the other paths. */
bool install_place(Install *install, Entries *edits, GError **error);

/* Makes the directory `path` and its parents, as a step that a rollback reverses. */
bool install_make_dir(Install *install, const char *path, GError **error);

/* Reverses every step so far, after a failure that `error` already holds. If a file cannot be put
 * back, adds that to `error` and returns false. */
bool install_roll_back(Install *install, GError **error);

/* After a success: makes `install` ready for another set of edits. */
void install_forget_steps(Install *install);

/* Removes the directories above the path `deleted` that are now empty, as git does. The current
 * directory stays. */
void install_prune_dirs(const Install *install, const char *deleted);

/* For recovery after a kill: if `path` is missing and its old file is in the temporary directory,
 * puts that file back. */
void install_rescue(const Install *install, const char *path);

/* Removes the temporary directory, with the old files in it. */
bool install_remove_temp_dir(const Install *install, GError **error);
