/* Saves the files that a run left and that no commit holds, so that `postern export` can give them
 * out later: new ignored files, edits in submodules and to files from --include, and files that git
 * cannot store for their size or without converting them. The supervisor calls this after capture.
 * Files are hard-linked where possible, so their content is not read, and no symlink is followed.
 * The saved files stay untrusted. */
#pragma once

#include "workspace/workspace.h"

enum {
    KEPT_FILES_MAX = 10000, /* in total */
    /* In total. A file that the change cannot hold is kept whatever its size, and does not
     * count. */
    KEPT_BYTES_MAX = 256 << 20,
    KEPT_PATHS_MAX = 1000, /* paths in capture's report, each of which may be a directory */
};

/* The reasons why a path is not kept, beside the CAPTURE_WHY values of capture.h. */
#define KEPT_WHY_CACHE "cache"         /* tools make it again, as with node_modules */
#define KEPT_WHY_TOO_LARGE "too_large" /* it would pass one of the limits above */
#define KEPT_WHY_SERVER "server"       /* a run on a server keeps only its change */

/* Reports what became of one path. `kind` is the type of its line in capture's report. `why` is
 * NULL if the path is kept, and otherwise a KEPT_WHY or CAPTURE_WHY value. */
typedef void (*KeptFileNote)(void *data, const char *kind, const char *path, const char *why);

/* Replaces the contents of `dir` with the paths in `files`, which is the member of that name in
 * Captured. Each keeps its path from the top of the work tree. Calls `note`, with `data`, for each
 * path that is kept or left out. */
bool kept_files_store(const Workspace *workspace, const GArray *files, const char *dir,
                      KeptFileNote note, void *data, GError **error);
