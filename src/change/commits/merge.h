/* A change set opened in a git directory of Postern's own, and three-way merges in it. Merging is
 * git's built-in one for text: no driver, filter or attribute has a say. */
#pragma once

#include "change/commits/change_set.h"
#include "change/commits/text_merge.h"
#include "workspace/git/entries.h"
#include "workspace/repository.h"

typedef struct {
    const char *root;
    const char *head; /* NULL if the repository had no commit */
    const char *base;
    const char *from;
    const char *tip;
    const char *view; /* the object directory that has the base */
    const char *scratch_dir;
    bool sha256;
    char *git_dir;
    Git git;
} Merger;

/* The result borrows from `changes`. */
Merger *merger_open(const ChangeSet *changes, GError **error);
void merger_free(Merger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merger, merger_free)

bool merger_add_pack(const Merger *merger, const char *path, GError **error);

/* A pack of `revisions`, one a line as `git pack-objects --revs` takes them. */
bool merger_write_pack(const Merger *merger, const char *revisions, int out_fd, GError **error);

/* Copies those objects into the user's repository. */
bool merger_send_objects(const Merger *merger, const Git *user, const char *revisions,
                         GError **error);

/* `commit`, or the empty tree if that is NULL. */
const char *merger_or_empty(const Merger *merger, const char *commit);

/* The repository that the run started from, if it is still there. */
Repository *merger_open_repository(const Merger *merger, GError **error);

/* The commit that the run ended on: the tip, less the commit of what it left uncommitted. That may
 * be the base, if the run made no commit. */
char *merger_run_head(const Merger *merger, GError **error);

/* An entry that is no file or symlink has no content. */
GString *merger_read(const Merger *merger, const Entry *entry, GError **error);

/* One file on three sides. */
typedef struct {
    const Entry *base;
    const Entry *ours;
    const Entry *theirs;
    MergeStyle style;
} MergeFile;

/* *clean is false for a conflict, which in any style a binary or a deleted file can be. */
bool merger_merge_file(const Merger *merger, const MergeFile *file, Entry *result, bool *clean,
                       GError **error);

/* What happened to each path on three sides. `base` and `theirs` list the same paths. */
typedef struct {
    Entries *base;
    Entries *ours;
    Entries *theirs;
    const char *base_commit; /* these two are for finding what their side renamed */
    const char *their_commit;
    MergeStyle style;
} MergeSides;

/* Returns the edits to make to our side, and adds the paths that cannot be merged to `conflicts`.
 */
Entries *merger_merge(const Merger *merger, const MergeSides *sides, Entries *conflicts,
                      GError **error);

/* The same for three commits or trees. */
Entries *merger_merge_commits(const Merger *merger, const char *base, const char *ours,
                              const char *theirs, MergeStyle style, Entries *conflicts,
                              GError **error);

/* For each file that is renamed: a status, the old path and the new, each ended by a NUL. */
GString *merger_list_renames(const Merger *merger, const char *from, const char *to,
                             GError **error);

/* The first few paths, safe to show. */
char *merger_name_paths(Entries *paths);

/* Sets an error with the code ERROR_CONFLICT: `what`, then the first few paths. Always false. */
bool merger_fail(Entries *conflicts, const char *what, GError **error);
