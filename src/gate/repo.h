/* The bare repository in which the gate examines a change set. It is made afresh each time, so no
 * config, ref, graft or attribute from the user or the run can affect git. It borrows the trusted
 * objects as alternates, and reads all objects through one `git cat-file` process. */
#pragma once

#include "base/git.h"
#include "gate/object.h"

typedef struct Repo Repo;

/* Makes the repository in the current directory. `objects_dirs` are the trusted object directories.
 * `shallow_file` is git's list of cut-off commits, or NULL. `oid_len` is 20 or 32. */
Repo *repo_create(char *const *objects_dirs, const char *shallow_file, size_t oid_len,
                  GError **error);
void repo_free(Repo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repo, repo_free)

const Git *repo_git(const Repo *repo);
size_t repo_oid_len(const Repo *repo);

/* The content of an object of the given `type`, such as "blob". An object of another type, or of
 * more than `limit` bytes, gives an error in the domain GATE_REFUSAL (report.h). */
GString *repo_read(Repo *repo, const Oid *oid, const char *type, size_t limit, GError **error);

Commit *repo_commit(Repo *repo, const Oid *oid, GError **error);

/* The entries of the directory `node`, or an empty tree if `node` is anything else. The result is
 * cached, and is valid until repo_trim(). */
const GitTree *repo_tree(Repo *repo, const Node *node, GError **error);

/* Empties the cache of trees, if it has grown large. */
void repo_trim(Repo *repo);

/* Sets *found to what is at `path` in the tree `root`; its mode is MODE_NONE if nothing is. Follows
 * no symbolic link. */
bool repo_lookup(Repo *repo, const Node *root, const char *path, Node *found, GError **error);
