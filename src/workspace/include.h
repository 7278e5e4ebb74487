/* Copies files that are in no commit into a new workspace: the paths that the user names with
 * --include, and the files of a setup layer (layer.h). No symlink is followed, and no tracked file
 * is replaced. Inside a directory, symlinks are copied as links, and special files and anything
 * named .git are left out. */
#pragma once

#include "workspace/git/bare.h"
#include "workspace/git/index_file.h"

/* Where to copy from and to. */
typedef struct {
    const char *root;                /* the top of the source tree, such as the user's work tree */
    const BareDir *target;           /* the top of the destination, and the owner of the copies */
    const IndexFile *checkout_index; /* lists the tracked files, which are skipped */
    /* Gets the path of each copy, but not those inside a copied directory. */
    GPtrArray *copied;
    GHashTable *skipped; /* paths from `root` to leave out; may be NULL */
} Inclusion;

/* Returns the path from `root` of `name`, as the user typed it in the directory `dir`. Fails if it
 * does not exist, lies outside `root`, or is or passes through a symlink. */
char *include_resolve(const char *root, const char *dir, const char *name, GError **error);

/* Copies the file, directory or symlink at `path`, which is relative to `root`. */
bool include_copy_path(const Inclusion *inclusion, const char *path, GError **error);

/* Appends a gitignore rule that matches only `path`, which is relative to the top. */
void include_append_rule(GString *rules, const char *path);

/* Copies the contents of one open file to another, sharing blocks where the file system can. Sets
 * errno on failure. */
bool include_copy_bytes(int from_fd, int to_fd);
