/* Sets of tree entries by path, and the git plumbing that reads and writes them. None of it loads
 * a whole tree, so the cost follows the size of a change and not that of the repository. */
#pragma once

#include "base/git.h"

enum {
    ID_TEXT_SIZE = 65,
    MODE_FILE = 0100644,
    MODE_EXECUTABLE = 0100755,
    MODE_SUBMODULE = 0160000,
};

/* All zero stands for "nothing at this path". */
typedef struct {
    unsigned mode;
    char id[ID_TEXT_SIZE];
} Entry;

/* From git's octal mode and hexadecimal id. */
Entry entry_parse(const char *mode, const char *id);
bool entry_equal(const Entry *a, const Entry *b);
bool entry_is_empty_file(const Entry *entry);

/* Path to Entry, in the order of git's index. */
typedef GTree Entries;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entries, g_tree_unref)

#define ENTRIES_FOREACH(node, entries) \
    for (GTreeNode * (node) = g_tree_node_first(entries); (node); (node) = g_tree_node_next(node))

Entries *entries_new(void);

/* An empty entry for each path of a list in which NULs end them. Takes `list`; NULL gives NULL. */
Entries *entries_of_paths(GString *list);

void entries_set(Entries *entries, const char *path, const Entry *entry);

void entries_add_all(Entries *entries, Entries *more);

/* Never NULL: a path that is not listed gives the empty entry. */
const Entry *entries_get(Entries *entries, const char *path);

/* The listed path that is a parent directory of `path`, or NULL. */
const char *entries_find_above(Entries *entries, const char *path);

bool entries_cover(Entries *entries, const char *path);

/* The first node under the directory `path`, or NULL. */
GTreeNode *entries_find_below(Entries *entries, const char *path);

/* Takes the lines of git's raw diff format with -z off the front of *rest, for as long as there are
 * some, and adds them to both sets; `before` may be NULL. */
bool entries_take_diff(Span *rest, Entries *before, Entries *after, GError **error);

/* Adds each path that differs between two commits to both sets; `before` may be NULL. */
bool entries_diff(const Git *git, const char *from, const char *to, Entries *before, Entries *after,
                  GError **error);

#define PRIVATE_COMMIT_IDENTITY "Postern <postern@localhost> 946684800 +0000"

typedef struct {
    const char *const *parents;
    const char *tree;   /* what `edits` apply to; NULL for the first parent's, "" for none */
    Entries *edits;     /* an empty entry deletes */
    const char *author; /* "Name <address> seconds zone" */
    const char *committer;
    Span message;
    const char *encoding; /* of the message; NULL for UTF-8 */
} NewCommit;

/* Returns the commit's id. No ref is changed. */
char *entries_commit(const Git *git, const NewCommit *commit, GError **error);

/* For many commits in one git process. A parent may be ":MARK", for an earlier one in `stream`.
 * The second function makes them, and returns the id of the commit that has this mark. */
void entries_append_commit(GString *stream, const NewCommit *commit, unsigned mark);
char *entries_import(const Git *git, GString *stream, unsigned mark, GError **error);

/* The id of the tree that has nothing in it, which git knows without storing it. */
const char *entries_empty_tree(bool sha256);

/* The id of a file that has nothing in it. */
const char *entries_empty_blob(bool sha256);
