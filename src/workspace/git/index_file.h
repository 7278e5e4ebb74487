/* Reads and writes git's index file, versions 2 and 3 (gitformat-index(5)), without running git.
 * Extensions are not parsed. The parser is safe on untrusted bytes, because postern-capture gives
 * it the index that a run left. */
#pragma once

#include "workspace/git/entries.h"

#include <sys/stat.h>

/* One entry of an index. Its pointers lead into the file's bytes. */
typedef struct {
    const char *path;
    const guchar *fields; /* the start of the entry, as index_layout.h describes it */
    unsigned mode;
    bool sparse; /* it has the skip-worktree flag, so it is not checked out */
} IndexItem;

typedef struct {
    GBytes *bytes;
    IndexItem *items; /* sorted by path */
    size_t count;
    Span extensions; /* unparsed */
    bool sha256;
} IndexFile;

/* The result keeps a reference to `bytes`. `sha256` says which hash the repository uses. */
IndexFile *index_file_parse(GBytes *bytes, bool sha256, GError **error);

/* Maps the file into memory and parses it. The file must not change while the result is in use. */
IndexFile *index_file_read(int dir_fd, const char *path, bool sha256, GError **error);

void index_file_free(IndexFile *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IndexFile, index_file_free)

/* The items from `first` up to, but not including, `end`. */
typedef struct {
    size_t first;
    size_t end;
} IndexRange;

/* The item at exactly `path`, or NULL. */
const IndexItem *index_file_find(const IndexFile *index, const char *path);

/* The items under the directory `path`. */
IndexRange index_file_below(const IndexFile *index, const char *path);

/* The item at `path`, or else those under it. */
IndexRange index_file_within(const IndexFile *index, const char *path);

/* The mode and object id of `item`. */
Entry index_file_entry(const IndexFile *index, const IndexItem *item);

/* Whether `status` describes the file that git wrote for `item`, unchanged: the same inode, type
 * and size, the same mtime and ctime to the nanosecond, and no second link. */
bool index_item_is_intact(const IndexItem *item, const struct stat *status);

/* Returns the bytes of an index file that lists `entries`, except empty ones, with no stat data. */
GString *index_file_format(Entries *entries, bool sha256);

/* Updates the index file at `path` in place: each of `paths`, where a NUL ends each, gets the stat
 * data that it has in the index `from`. `index` must have been read from `path`. After a failure,
 * the file must not be used. */
bool index_file_copy_status(const char *path, const IndexFile *index, const IndexFile *from,
                            Span paths, GError **error);
