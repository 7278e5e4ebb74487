/* Git directories that Postern writes itself, so that it knows every setting in them. */
#pragma once

#include "base/git.h"

/* A directory to fill with small files. */
typedef struct {
    const char *path;
    uid_t uid; /* their owner; -1 for ourselves */
    gid_t gid;
} BareDir;

#define BARE_DIR(dir) (&(BareDir){(dir), (uid_t)(-1), (gid_t)(-1)})

typedef struct {
    bool sha256;
    const char *head;          /* the text of HEAD; NULL for a branch with no commit */
    const char *config;        /* further sections, or NULL */
    const char *const *borrow; /* object directories, or NULL */
    const char *shallow;       /* the text of the `shallow` file, or NULL */
} BareSpec;

/* Makes the directory, or resets these parts of one that exists. */
bool bare_create(const BareDir *dir, const BareSpec *spec, GError **error);

/* Writes `name`, with its missing parents. NULL text writes nothing. */
bool bare_write(const BareDir *dir, const char *name, const char *text, GError **error);

/* Opens `name` empty for writing, and makes its missing parents; -1 on failure. */
int bare_open(const BareDir *dir, const char *name, GError **error);

/* Makes `name` and its missing parents, the directory itself included. */
bool bare_make_dir(const BareDir *dir, const char *name, GError **error);

/* Reads a small trusted file. *text is NULL if there is none. */
bool bare_read(const char *dir, const char *name, char **text, GError **error);

/* `path` in git's C-style quotes. */
char *bare_quote(const char *path);
