/* Keeps the dependencies that a run installed, for the run that follows it up. They are:
 *
 *   - each ignored node_modules and virtual environment that the run made;
 *   - what it wrote in a dependency folder of the user's (workspace/folders.h);
 *   - what it wrote in a directory of the setup (workspace/layer.h).
 *
 * Each is renamed to cache/installed/ID/ when the run ends, and from there into the follow-up's
 * workspace, so only one follow-up gets it. Nothing is copied or read. Tools can make all of this
 * again, so a directory that cannot be moved is left, and that is no error. */
#pragma once

#include "workspace/workspace.h"

#define CACHE_INSTALLED "installed" /* the subdirectory of the cache */

enum {
    INSTALLED_RUNS_MAX = 16 /* only the newest runs that installed something keep it */
};

/* Where a run's dependencies are while it has a sandbox. */
typedef struct {
    const Workspace *workspace;
    const json_t *layer;     /* the record's `setup`, or NULL */
    const char *scratch_dir; /* the run's */
} Installation;

/* Moves the dependencies of the run of `record` into the cache. Call this once the record is saved.
 * Does nothing if the run has no workspace or still needs it, or if it can have no local follow-up.
 */
void installed_keep(const char *state, const Record *record, const Installation *from);

/* Moves the dependencies of `earlier` into a workspace that no run has had yet. Returns the paths
 * that they have in the work tree. What was written in a folder of the user's or of the setup is
 * moved only if the new run has that folder too. */
GPtrArray *installed_take(const char *state, const Record *earlier, const Installation *to);

/* Undoes installed_take(), for a follow-up that did not start. */
void installed_give_back(const char *state, const Record *earlier, const Installation *from);

/* Removes what is kept for the run `id`. */
bool installed_remove(const char *state, const char *id, GError **error);

/* The disk space of `kept`, which is cache/installed/ID. The files are counted only once. */
uint64_t installed_measure(const char *kept);
