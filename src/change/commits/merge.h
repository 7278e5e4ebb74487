/* A Merger is a change set (change_set.h) opened in a temporary git directory, where its commits
 * can be read, merged and made again without touching the user's repository. Diff, apply and
 * publish all start from one. Merges are three-way, with git's built-in text merge. No merge
 * driver, filter or attribute applies, so a run's files cannot make git run a program. */
#pragma once

#include "change/commits/change_set.h"
#include "change/commits/text_merge.h"
#include "workspace/git/entries.h"
#include "workspace/repository.h"

typedef struct {
    const char *root; /* the top of the user's work tree */
    /* The user's HEAD when the run began; NULL if the repository had no commit. */
    const char *head;
    const char *base; /* `head` plus the user's uncommitted work */
    /* `base` plus the changes of any commits that the run pulled or checked out. Those are other
     * people's work, and not the run's. */
    const char *from;
    const char *tip;  /* the run's last commit; its edits are the difference from `from` */
    const char *view; /* the cached object directory that has `base` and its history */
    const RunSync *sync;
    const char *scratch_dir;
    bool sha256;
    char *git_dir;
    Git git; /* runs in `git_dir`, the temporary git directory */
} Merger;

/* The result borrows from `changes`, which must outlive it. */
Merger *merger_open(const ChangeSet *changes, GError **error);
void merger_free(Merger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merger, merger_free)

/* Adds the objects of the pack file at `path` to the merger's git directory. */
bool merger_add_pack(const Merger *merger, const char *path, GError **error);

/* Writes a pack of `revisions`, one on each line as for `git pack-objects --revs`, to `out_fd`. */
bool merger_write_pack(const Merger *merger, const char *revisions, int out_fd, GError **error);

/* Copies the objects that `revisions`, one on each line, reach into the repository of `user`. */
bool merger_send_objects(const Merger *merger, const Git *user, const char *revisions,
                         GError **error);

/* Makes a commit for Postern's own use, on `parent`, which may be NULL. It has the files of the
 * commit `files`, with the `edits`. Returns its id. */
char *merger_commit_private(const Merger *merger, const char *parent, const char *files,
                            Entries *edits, const char *message, GError **error);

/* Returns `commit`, or the id of the empty tree if `commit` is NULL. */
const char *merger_or_empty(const Merger *merger, const char *commit);

/* Opens the user's repository. Fails if it is no longer at `root`. */
Repository *merger_open_repository(const Merger *merger, GError **error);

/* The id of the commit that the run ended on: the tip, or its parent if Postern made the tip from
 * what the run left uncommitted. It may be the base, if the run made no commit. */
char *merger_run_head(const Merger *merger, GError **error);

/* The content of a file, or the target of a symlink. Any other entry gives an empty string. */
GString *merger_read(const Merger *merger, const Entry *entry, GError **error);

/* The three versions of one file. Here, `base` is the common ancestor of the other two. */
typedef struct {
    const Entry *base;
    const Entry *ours;
    const Entry *theirs;
    MergeStyle style;
} MergeFile;

/* Merges one file into *result. A conflict is no error, and sets *clean to false. In every style, a
 * binary file or a deletion can be a conflict. */
bool merger_merge_file(const Merger *merger, const MergeFile *file, Entry *result, bool *clean,
                       GError **error);

/* The three sides of a merge. `base`, the common ancestor, and `theirs` list the paths that their
 * side changed, and `ours` has our entries at those paths. */
typedef struct {
    Entries *base;
    Entries *ours;
    Entries *theirs;
    /* The commits of `base` and `theirs`, in which renames are looked for. */
    const char *base_commit;
    const char *their_commit;
    MergeStyle style;
} MergeSides;

/* Returns the edits that bring their changes to our side. Adds the paths that cannot be merged to
 * `conflicts`. */
Entries *merger_merge(const Merger *merger, const MergeSides *sides, Entries *conflicts,
                      GError **error);

/* Merges three commits or trees, of which `base` is the common ancestor. Returns the edits to make
 * to `ours`, and adds the paths that cannot be merged to `conflicts`. */
Entries *merger_merge_commits(const Merger *merger, const char *base, const char *ours,
                              const char *theirs, MergeStyle style, Entries *conflicts,
                              GError **error);

/* Lists the files that were renamed between two commits. Each has git's status, the old path and
 * the new path, with a NUL after each of the three. */
GString *merger_list_renames(const Merger *merger, const char *from, const char *to,
                             GError **error);

/* Returns text for a message: the first few of `paths`, safe to print, and how many more there
 * are. */
char *merger_name_paths(Entries *paths);

/* Sets an ERROR_CONFLICT whose message is `what`, followed by the first few paths. Returns
 * false. */
bool merger_fail(Entries *conflicts, const char *what, GError **error);
