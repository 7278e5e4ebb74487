/* The ignored directories of the user's work tree that a run is given: dependency folders, and
 * those that --include or the `include` setting names. Each is an overlay on the user's directory,
 * so nothing is copied and nothing is written back. Where there can be no overlay, it is a copy
 * (include.h). The workspace's scratch directory has:
 *
 *   folders/list         for each folder, the letter of its FolderKind, its path and a NUL
 *   folders/upper/PATH   what the run has written in the folder at PATH
 *   folders/work-N       overlayfs's own directory for the Nth folder
 *
 * A path is always from the top of the work tree. */
#pragma once

#include "workspace/workspace.h"

typedef enum {
    FOLDER_INCLUDED = 'i',   /* an overlay for --include: shown whole, and edits are kept */
    FOLDER_DEPENDENCY = 'd', /* an overlay without credentials and caches; no edit is kept */
    FOLDER_COPIED = 'c',     /* a copy that takes the place of a FOLDER_DEPENDENCY */
} FolderKind;

typedef struct {
    FolderKind kind;
    char *path;
} Folder;

/* Returns the workspace's folders, as an array of Folder. */
GArray *folders_list(const Workspace *workspace, GError **error);

/* The member of `folders` that is `path` or holds it, or NULL. */
const Folder *folders_find(const GArray *folders, const char *path);

/* Gives a workspace that no run has had yet the user's file or directory at `path`, which must
 * exist and pass through no symlink. `kind` is FOLDER_INCLUDED or FOLDER_DEPENDENCY. `folders` is
 * from folders_list(), and is kept up to date. Appends to `added` the paths that must be kept out
 * of the run's change. */
bool folders_add(Workspace *workspace, GArray *folders, const char *path, FolderKind kind,
                 GPtrArray *added, GError **error);

/* Whether `folder` is an overlay that is still in place. A thread may have removed or replaced the
 * directory before it went idle, and the user may have done so with the original. */
bool folder_is_overlay(const Workspace *workspace, const Folder *folder);

/* Adds the mount of the member `index` of `folders`, of which folder_is_overlay() must hold. */
bool folders_add_mount(const Workspace *workspace, const GArray *folders, guint index,
                       MountPlan *plan, GError **error);

/* The host directory that receives what the run writes in the overlays, each under its path. */
char *folders_written_dir(const Workspace *workspace);
