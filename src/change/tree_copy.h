/* Copies files that a run wrote. No link is followed and no mount is entered. Directories, plain
 * files and links are copied; holes stay holes; and of a file's mode, only whether it is executable
 * is kept, so no setuid bit is. */
#pragma once

#include "sandbox/identity.h"

#include <stdint.h>
#include <sys/stat.h>

enum {
    TREE_COPY_DEPTH_MAX = 128,
    TREE_COPY_NOWHERE = -2, /* as `to_dir`: only walks the tree, asking `wants` */
};

typedef struct {
    const Identity *owner; /* of the copies; NULL for the caller */
    uint64_t bytes_left;   /* holes do not count */
    uint64_t entries_left;
    /* Asked about each entry, special files too, which are left out whatever it answers. `path` is
     * from the top of the copy, and is empty for the top. `link` is a link's text. May be NULL. */
    bool (*wants)(void *data, const char *path, const struct stat *info, const char *link);
    void *data;
    bool makes_readable; /* lifts a mode that keeps the caller out; nothing may be writing then */
} TreeCopy;

/* `to_name` must not exist. After a failure, a part of the copy may be there. To go over a limit is
 * an error with the code EFBIG. */
bool tree_copy(TreeCopy *copy, int from_dir, const char *from_name, int to_dir, const char *to_name,
               GError **error);
