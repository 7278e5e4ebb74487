/* A setup layer holds what a project's setup command, such as `npm ci`, made. The supervisor builds
 * it once, caches it, and mounts it into later runs as the read-only lower layer of overlays. Its
 * content is as untrusted as the command. In each function, `dir` is the layer's directory:
 *
 *   tree/        the command's work tree: its input files, and all that it made there. It has a
 *                .git (layer_git.h) only while the command runs
 *   cache/       its package managers' caches
 *   layer.json   "directories" and "files" list what is new in tree/, and "cache" says whether
 *                cache/ has anything. Written last, so that while it exists, the layer is complete
 *   claims/      the runs that are using the layer (pool.h)
 *
 * A parameter `layer` is the parsed layer.json. */
#pragma once

#include "workspace/workspace.h"

#define LAYER_TREE "tree"
#define LAYER_CACHE "cache"

enum {
    LAYER_PATHS_MAX = 500 /* of "directories" and "files" together */
};

/* Lists the files of the workspace's checkout that match `patterns`, which are lines of a
 * .gitignore. The result has the format of `git ls-files -s -z`. */
GString *layer_list_inputs(const Workspace *workspace, char *const *patterns, GError **error);

/* Returns the layer's layer.json, or NULL if the layer is absent or incomplete. */
json_t *layer_read(const char *dir);

/* Prepares for the setup command: empties the layer, copies in the files that `inputs`, from
 * layer_list_inputs(), lists, and commits them. `tag` is from layer_git_find_tag(). */
bool layer_begin(const char *dir, const Workspace *workspace, Span inputs, const char *tag,
                 GError **error);

/* Completes the layer after the setup command has succeeded. Writes layer.json, with the members of
 * `more` added, and returns it. */
json_t *layer_finish(const char *dir, const Workspace *workspace, json_t *more, GError **error);

/* Adds the layer to a new workspace: copies its "files" in, makes mount points for its
 * "directories", and keeps both out of the run's change. Makes `own_dir`, which will hold what the
 * run writes in those directories. Paths that the workspace's commit tracks are removed from
 * `layer`. */
bool layer_attach(const char *dir, json_t *layer, const Workspace *workspace, const char *own_dir,
                  GError **error);

/* The directory in `own_dir` that holds what the run writes in the layer's directory `index`. */
char *layer_written_dir(const char *own_dir, size_t index);

/* Returns the first of the layer's paths that neither the repository's ignore rules nor the user's
 * match, or NULL. A directory whose own .gitignore says "*" counts as ignored. */
char *layer_find_unignored(const char *dir, const json_t *layer, const Workspace *workspace);

/* Fails if one of the layer's directories would be mounted over files in the workspace. Call it
 * when all else has been added to the workspace. `layer` may be NULL. */
bool layer_check_clear(const json_t *layer, const Workspace *workspace, GError **error);

/* Adds an overlay for each of the layer's directories. `own_dir` is as given to layer_attach().
 * `cache` is where the sandbox should see the package caches, or NULL to leave them out. */
void layer_add_mounts(const char *dir, const json_t *layer, const Workspace *workspace,
                      const char *own_dir, const char *cache, MountPlan *plan);
