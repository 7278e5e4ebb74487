/* Git's index file, versions 2 and 3 (gitformat-index(5)). Extensions are passed over. The parser
 * takes untrusted bytes. */
#pragma once

#include "workspace/git/entries.h"

#include <sys/stat.h>

typedef struct {
    const char *path;
    const guchar *fields;
    unsigned mode;
    bool sparse; /* "skip-worktree": it is not checked out */
} IndexItem;

typedef struct {
    GBytes *bytes;
    IndexItem *items; /* sorted by path */
    size_t count;
    Span extensions; /* unparsed */
    bool sha256;
} IndexFile;

IndexFile *index_file_parse(GBytes *bytes, bool sha256, GError **error);

/* Nothing may change the file while the result lives. */
IndexFile *index_file_read(int dir_fd, const char *path, bool sha256, GError **error);

void index_file_free(IndexFile *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IndexFile, index_file_free)

/* The items from `first` up to, but not including, `end`. */
typedef struct {
    size_t first;
    size_t end;
} IndexRange;

/* NULL if there is none. */
const IndexItem *index_file_find(const IndexFile *index, const char *path);

/* The items under the directory `path`. */
IndexRange index_file_below(const IndexFile *index, const char *path);

/* The item at `path`, or else those under it. */
IndexRange index_file_within(const IndexFile *index, const char *path);

Entry index_file_entry(const IndexFile *index, const IndexItem *item);

/* Whether this is the very inode that git wrote, with both its times the same to the nanosecond. */
bool index_item_is_intact(const IndexItem *item, const struct stat *status);

/* An index of the entries that are not empty, with no stat data. */
GString *index_file_format(Entries *entries, bool sha256);

/* Gives each of `paths`, which are ended by NULs, the times, inode and size that it has in `from`.
 * `index` was read from the file at `path`, which is changed in place: after a failure it is of no
 * further use. */
bool index_file_copy_status(const char *path, const IndexFile *index, const IndexFile *from,
                            Span paths, GError **error);
