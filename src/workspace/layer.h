/* What a setup command left: built once, and then only ever an overlay's lower layer.
 *
 *   tree/        its inputs and what it made, as it saw them at the repository's place
 *   cache/       its package caches
 *   layer.json   {"directories", "files", "cache"}: what is new in tree/, and whether cache/ has
 *                anything. Written last: while it is there, the rest is whole
 *   claims/      as in pool.h */
#pragma once

#include "workspace/workspace.h"

#define LAYER_TREE "tree"
#define LAYER_CACHE "cache"

enum {
    LAYER_PATHS_MAX = 500
};

/* The files of the checkout that match these lines of a .gitignore, as `git ls-files -s -z`
 * lists them. */
GString *layer_list_inputs(const Workspace *workspace, char *const *patterns, GError **error);

/* Its layer.json, or NULL if it is not whole. */
json_t *layer_read(const char *dir);

/* Empties it, and copies those inputs in. */
bool layer_begin(const char *dir, const Workspace *workspace, Span inputs, GError **error);

/* Once the command has succeeded. Returns its layer.json, with the members of `more`. */
json_t *layer_seal(const char *dir, const Workspace *workspace, json_t *more, GError **error);

/* Copies its files into a new workspace, and keeps those and its directories out of the change.
 * `own_dir` is made, for what the run writes there. What the base tracks is taken out of `layer`.
 */
bool layer_attach(const char *dir, json_t *layer, const Workspace *workspace, const char *own_dir,
                  GError **error);

/* The first of its paths that the base's rules and the user's do not ignore, or NULL. */
char *layer_find_unignored(const json_t *layer, const Workspace *workspace);

/* Once the workspace is furnished: whether nothing lies where its directories go. `layer` may be
 * NULL. */
bool layer_check_clear(const json_t *layer, const Workspace *workspace, GError **error);

/* `cache` is where the caches go, or NULL. */
void layer_add_mounts(const char *dir, const json_t *layer, const Workspace *workspace,
                      const char *own_dir, const char *cache, MountPlan *plan);
