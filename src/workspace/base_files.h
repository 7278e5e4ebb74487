/* Reads the contents of many files from git's objects at once. The supervisor uses it to read a
 * repository's own settings and lockfiles from the commit that a run starts from, since it must not
 * read them from a work tree that a run can write. */
#pragma once

#include "workspace/git/entries.h"

enum {
    BASE_FILES_BYTES_MAX = 192 << 20 /* in total, for one call of base_files_read() */
};

typedef enum {
    BASE_FILE_READ,      /* `contents` has the file */
    BASE_FILE_NOT_PLAIN, /* a symlink, a directory or a submodule */
    BASE_FILE_UNFETCHED, /* the repository is a partial clone, and lacks the blob */
    BASE_FILE_TOO_LARGE, /* larger than `file_bytes_max`; only `contents.len` is set */
    BASE_FILE_NO_ROOM,   /* the earlier files have used up BASE_FILES_BYTES_MAX */
} BaseFileState;

typedef struct {
    const char *path;
    Entry entry;
    /* base_files_read() sets the following. */
    BaseFileState state;
    Span contents;
} BaseFile;

/* Reads the blob of each of `files` with two git processes, and sets its state and contents.
 * Returns the buffer that the contents point into, which the caller frees. */
GString *base_files_read(const Git *git, BaseFile *files, size_t count, size_t file_bytes_max,
                         GError **error);

/* Sets file->entry to what `commit` has at file->path. The mode is 0 if nothing is there. */
bool base_files_look_up(const Git *git, const char *commit, BaseFile *file, GError **error);
