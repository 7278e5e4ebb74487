/* Files as the base commit has them: from git's objects, never from a tree that a run can write. */
#pragma once

#include "workspace/git/entries.h"

enum {
    BASE_FILES_BYTES_MAX = 192 << 20 /* of one reading */
};

typedef enum {
    BASE_FILE_READ,
    BASE_FILE_NOT_PLAIN, /* a symlink, a directory or a submodule */
    BASE_FILE_UNFETCHED, /* a partial clone lacks it */
    BASE_FILE_TOO_LARGE,
    BASE_FILE_NO_ROOM, /* those before it have used up BASE_FILES_BYTES_MAX */
} BaseFileState;

typedef struct {
    const char *path;
    Entry entry;
    /* Set by base_files_read(). A file that is too large has its length, and no data. */
    BaseFileState state;
    Span contents;
} BaseFile;

/* Reads them all with two git processes. Their contents borrow from the result. */
GString *base_files_read(const Git *git, BaseFile *files, size_t count, size_t file_bytes_max,
                         GError **error);

/* What `commit` has at file->path, for a caller with no workspace. The mode is 0 for nothing. */
bool base_files_look_up(const Git *git, const char *commit, BaseFile *file, GError **error);
