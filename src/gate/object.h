/* The gate's own parser for git's object ids, trees and commits (git-cat-file(1)). The input is
 * untrusted. It does no I/O: repo.h reads the bytes. */
#pragma once

#include "base/span.h"

typedef struct {
    guint8 len; /* 20, 32, or 0 for none */
    guint8 bytes[32];
} Oid;

typedef struct {
    char text[65];
} OidHex;

bool oid_parse(Span hex, Oid *oid);
OidHex oid_hex(const Oid *oid);
bool oid_equal(const Oid *a, const Oid *b);

/* A hash table whose keys are Oid. It owns the keys, and frees the values with `free_value`. */
GHashTable *oid_table_new(GDestroyNotify free_value);

/* Adds a copy of `oid` to a table that is used as a set. Returns false if it was there already. */
bool oid_table_add(GHashTable *table, const Oid *oid);

typedef enum {
    MODE_NONE = 0,
    MODE_TREE = 0040000,
    MODE_FILE = 0100644,
    MODE_PROGRAM = 0100755,
    MODE_LINK = 0120000,
    MODE_SUBMODULE = 0160000,
} Mode;

/* The file, link, directory or submodule at a path in a tree. All zero if there is nothing. */
typedef struct {
    Mode mode;
    Oid oid;
} Node;

static inline bool node_equal(const Node *a, const Node *b)
{
    return a->mode == b->mode && oid_equal(&a->oid, &b->oid);
}

static inline bool node_is_blob(const Node *node)
{
    return node->mode == MODE_FILE || node->mode == MODE_PROGRAM || node->mode == MODE_LINK;
}

typedef struct {
    const char *name;
    Node node;
} TreeEntry;

typedef struct {
    TreeEntry *entries; /* in strcmp() order */
    size_t count;
    const char *flaw; /* how the tree differs from any that git writes, or NULL */
    GString *bytes;
} GitTree;

/* Takes ownership of `bytes`. Never fails, because old histories have flawed trees: it returns the
 * entries that it could read, and sets `flaw`. `oid_len` is 20 or 32. */
GitTree *git_tree_parse(GString *bytes, size_t oid_len);
void git_tree_free(GitTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitTree, git_tree_free)

/* Never NULL: a missing name gives the node of mode MODE_NONE. */
const Node *git_tree_find(const GitTree *tree, const char *name);

typedef struct {
    Oid oid;
    Node root;
    GArray *parents; /* of Oid */
} Commit;

/* Returns NULL unless `bytes` has a tree, any parents, an author and a committer, in that order. */
Commit *commit_parse(const Oid *oid, Span bytes);
void commit_free(Commit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commit, commit_free)
