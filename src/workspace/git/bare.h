/* Writes minimal git directories and the small files in them. Postern makes these itself, without
 * `git init`, so that it knows every setting in them. The functions follow symlinks, so use them
 * only in a directory that no run has been able to write. */
#pragma once

#include "base/git.h"

/* A directory to write in, and the owner of what is made there. A parameter `name` below is a path
 * relative to this directory. */
typedef struct {
    const char *path;
    uid_t uid; /* -1, as for chown(), leaves the caller as the owner */
    gid_t gid;
} BareDir;

/* A BareDir for the path `dir`, whose files belong to the caller. */
#define BARE_DIR(dir) (&(BareDir){(dir), (uid_t)(-1), (gid_t)(-1)})

typedef struct {
    bool sha256;
    const char *head;          /* the text of HEAD; NULL for a branch with no commit */
    const char *config;        /* text to add to the config file, or NULL */
    const char *const *borrow; /* object directories to list as alternates, or NULL */
    const char *shallow;       /* the text of the `shallow` file, or NULL */
} BareSpec;

/* Makes a git directory. In one that exists, it rewrites the files that `spec` describes. */
bool bare_create(const BareDir *dir, const BareSpec *spec, GError **error);

/* Writes `text` to the file `name`, and makes its missing parents. Does nothing if `text` is
 * NULL. */
bool bare_write(const BareDir *dir, const char *name, const char *text, GError **error);

/* Creates the empty file `name`, with its missing parents. Returns a descriptor for writing, or
 * -1. */
int bare_open(const BareDir *dir, const char *name, GError **error);

/* Makes `name` and its missing parents, the directory itself included. */
bool bare_make_dir(const BareDir *dir, const char *name, GError **error);

/* Reads the small, trusted file `name` in `dir`. A missing file is no error, and sets *text to
 * NULL. */
bool bare_read(const char *dir, const char *name, char **text, GError **error);

/* `path` in git's C-style quotes. */
char *bare_quote(const char *path);
