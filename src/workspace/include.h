/* Copies of files that the base commit does not have, which the user asked for by name. */
#pragma once

#include "workspace/git/bare.h"
#include "workspace/git/index_file.h"

typedef struct {
    const char *root; /* the user's work tree */
    const BareDir *target;
    const IndexFile *checkout_index;
    GPtrArray *copied; /* gets the topmost path of each thing that was copied */
} Inclusion;

/* `name` is as the user typed it in `dir`. Within a directory, symlinks are copied as links, and
 * special files and anything called .git are left out. */
bool include_copy(const Inclusion *inclusion, const char *dir, const char *name, GError **error);

/* The same for a path from the top, which may be a symlink itself. */
bool include_copy_path(const Inclusion *inclusion, const char *path, GError **error);

/* Appends the ignore rule that matches `path` alone. */
void include_append_rule(GString *rules, const char *path);

/* Copies the rest of one file to another, sharing blocks where the file system can. */
bool include_copy_bytes(int from_fd, int to_fd);
