/* Recognises the folders in the user's work tree into which package managers install: node_modules
 * and Python's virtual environments. Also says what a run must not see of a folder that it is
 * given. The work tree is untrusted, and no symlink in it is followed. */
#pragma once

#include "workspace/workspace.h"

enum {
    DEPENDENCY_FOLDERS_MAX = 200,
    FOLDER_ENTRIES_MAX = 2000000, /* that are looked at in one folder */
};

/* Lists the dependency folders of which the workspace has no file, by paths from the top of the
 * work tree. It looks at the top, beside each package.json and Python manifest, and at
 * $VIRTUAL_ENV. It stops at one more than DEPENDENCY_FOLDERS_MAX. Adds to `links` the paths of
 * symlinks that stand in for such a folder, and that will be absent or lead out of the workspace.
 */
GPtrArray *dependency_folders_find(Workspace *workspace, GPtrArray *links, GError **error);

/* Whether `path`, below the directory `dir_fd`, is a virtual environment. */
bool dependency_folder_is_venv(int dir_fd, const char *path);

typedef enum {
    FOLDER_HIDE_PRIVATE, /* git directories, credential files and build caches */
    FOLDER_HIDE_GIT,     /* only git directories */
} FolderHiding;

/* Lists what to hide of the directory `path` in the user's work tree, by paths from that directory.
 * Does not look inside installed packages, which have what their authors published. */
GPtrArray *dependency_folder_list_hidden(const Workspace *workspace, const char *path,
                                         FolderHiding hiding, GError **error);
