/* An Entry is what a git tree has at one path, and Entries maps paths to them. Workspaces, capture
 * and apply all describe differences and edits this way. This module also runs git to get the
 * entries that differ between commits, and to make commits from edits. Nothing here loads a whole
 * tree, so the cost follows the size of a change and not that of the repository. */
#pragma once

#include "base/git.h"

enum {
    ID_TEXT_SIZE = 65, /* a SHA-256 id in hexadecimal, and a NUL */
    MODE_FILE = 0100644,
    MODE_EXECUTABLE = 0100755,
    MODE_SUBMODULE = 0160000,
};

/* A git file mode and object id. The "empty entry", all zero, means that nothing is at the path. */
typedef struct {
    unsigned mode;
    char id[ID_TEXT_SIZE];
} Entry;

/* Makes an entry from git's octal mode and hexadecimal id. A mode of 0 gives the empty entry. */
Entry entry_parse(const char *mode, const char *id);
bool entry_equal(const Entry *a, const Entry *b);

/* Whether the entry names the blob of zero bytes. */
bool entry_is_empty_file(const Entry *entry);

/* Maps a path to an Entry, in the order of git's index. It owns copies of both. */
typedef GTree Entries;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entries, g_tree_unref)

#define ENTRIES_FOREACH(node, entries) \
    for (GTreeNode * (node) = g_tree_node_first(entries); (node); (node) = g_tree_node_next(node))

Entries *entries_new(void);

/* Maps each path in `list`, where a NUL ends each, to the empty entry. Frees `list`. Returns NULL
 * if `list` is NULL. */
Entries *entries_of_paths(GString *list);

void entries_set(Entries *entries, const char *path, const Entry *entry);

/* Copies all of `more` into `entries`, replacing what is at the same paths. */
void entries_add_all(Entries *entries, Entries *more);

/* The entry at `path`, or the empty entry if the path is not listed. Never NULL. */
const Entry *entries_get(Entries *entries, const char *path);

/* The nearest listed path that is a directory above `path`, or NULL. */
const char *entries_find_above(Entries *entries, const char *path);

/* Whether `path` is listed, or lies under a listed path. */
bool entries_cover(Entries *entries, const char *path);

/* The first node under the directory `path`, or NULL. */
GTreeNode *entries_find_below(Entries *entries, const char *path);

/* One line of `git diff --raw -z`, or of `git log` with those options. */
typedef struct {
    const char *path; /* points into git's output */
    Entry before;
    Entry after;
} DiffLine;

/* Parses the line at the front of *rest, and advances *rest past it. Returns false if it is
 * malformed. */
bool entries_take_diff_line(Span *rest, DiffLine *line);

/* Parses the lines of `git diff --raw -z` at the front of *rest, and advances *rest past them. Adds
 * each path's old entry to `before`, which may be NULL, and its new entry to `after`. */
bool entries_take_diff(Span *rest, Entries *before, Entries *after, GError **error);

/* For each path that differs between the commits or trees `from` and `to`, adds its old entry to
 * `before`, which may be NULL, and its new entry to `after`. */
bool entries_diff(const Git *git, const char *from, const char *to, Entries *before, Entries *after,
                  GError **error);

/* The author and committer of the commits that Postern makes for its own use. The time is fixed, so
 * that such a commit's id depends on its content alone. */
#define PRIVATE_COMMIT_IDENTITY "Postern <postern@localhost> 946684800 +0000"

/* A commit to make. */
typedef struct {
    const char *const *parents; /* ids, ended by NULL */
    /* The id of the tree that `edits` apply to. NULL means the first parent's, and "" the empty
     * tree. */
    const char *tree;
    Entries *edits;     /* an empty entry deletes its path */
    const char *author; /* "Name <address> seconds zone" */
    const char *committer;
    Span message;
    const char *encoding; /* of the message; NULL for UTF-8 */
} NewCommit;

/* Makes the commit and returns its id. No ref is changed. */
char *entries_commit(const Git *git, const NewCommit *commit, GError **error);

/* Appends a commit to `stream`, which is input for `git fast-import`, so that one process can make
 * many. The commit gets the number `mark`, and a later one may name it as the parent ":MARK". */
void entries_append_commit(GString *stream, const NewCommit *commit, unsigned mark);

/* Makes the commits in `stream`, and returns the id of the one that has the number `mark`. */
char *entries_import(const Git *git, GString *stream, unsigned mark, GError **error);

/* The id of the tree that has nothing in it, which git knows without storing it. */
const char *entries_empty_tree(bool sha256);

/* The id of a file that has nothing in it. */
const char *entries_empty_blob(bool sha256);
