/* Copies a tree of files that a run wrote, and that is therefore untrusted. No symlink is followed
 * and no mount point is entered. Directories, regular files and symlinks are copied, and holes in
 * sparse files stay holes. Of a file's mode, only whether it is executable is kept, so a copy is
 * never setuid. */
#pragma once

#include "sandbox/identity.h"

#include <stdint.h>
#include <sys/stat.h>

enum {
    TREE_COPY_DEPTH_MAX = 128,
    TREE_COPY_NOWHERE = -2, /* pass as `to_dir` to walk the tree and copy nothing */
};

typedef struct {
    const Identity *owner; /* who is to own the copies; NULL for the calling user */
    uint64_t bytes_left;   /* the limit on data, which counts down; holes do not count */
    uint64_t entries_left; /* the limit on entries, which counts down */
    /* If not NULL, this is called with `data` for each entry, and returns whether to copy it.
     * Special files are passed too, but are never copied. `path` is relative to the top of the
     * copy, and is empty for the top itself. `link` is a symlink's target, or NULL. */
    bool (*wants)(void *data, const char *path, const struct stat *info, const char *link);
    void *data;
    /* Adds the owner's permission to read wherever a source lacks it. Set this only if no process
     * can be writing to the tree. */
    bool makes_readable;
} TreeCopy;

/* Copies `from_name` in the directory `from_dir` to the new name `to_name` in `to_dir`.
 * After a failure, a part of the copy may be there. If a limit of `copy` is passed, the error has
 * the code EFBIG. */
bool tree_copy(TreeCopy *copy, int from_dir, const char *from_name, int to_dir, const char *to_name,
               GError **error);
