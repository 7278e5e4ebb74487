/* Keeps the files of a run that are in no commit: new ignored ones, edits in submodules and to
 * included files, and those that a change cannot carry. They are hard-linked, so no content is
 * read, and no symlink is followed. They stay untrusted. */
#pragma once

#include "workspace/workspace.h"

enum {
    /* Of all together. Large and inexact files are kept whatever their size. */
    KEPT_FILES_MAX = 10000,
    KEPT_BYTES_MAX = 256 << 20,
    KEPT_PATHS_MAX = 1000, /* that capture names */
};

#define KEPT_WHY_CACHE "cache"
#define KEPT_WHY_TOO_LARGE "too_large"
#define KEPT_WHY_SERVER "server"

/* `why` is NULL if the path is kept; else it is one of the above, or a CAPTURE_WHY. */
typedef void (*KeptFileNote)(void *data, const char *kind, const char *path, const char *why);

/* Makes `dir` hold just the `files` of Captured, by their paths from the top of the work tree. */
bool kept_files_store(const Workspace *workspace, const GArray *files, const char *dir,
                      KeptFileNote note, void *data, GError **error);
