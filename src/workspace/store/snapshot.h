/* A snapshot is the state of the user's repository that a run starts from: HEAD, some refs, and the
 * files, which are held in up to two commits that only Postern has. Taking one is the first step in
 * making a workspace. It copies the objects into Postern's cache, and writes nothing in the user's
 * repository. */
#pragma once

#include "model/record.h"
#include "workspace/store/refs.h"
#include "workspace/store/status.h"
#include "workspace/store/store.h"

typedef struct {
    char *head;   /* the id of HEAD; NULL in a repository with no commit */
    char *branch; /* NULL if HEAD is detached */
    char *base;   /* `head`, or a commit on top of it with the user's uncommitted work */
    /* `base`, or a commit on top of it that adds the content of submodules and Git LFS files. */
    char *checkout;
    json_t *refs;  /* the other refs that the run is given (refs.h) */
    char *view;    /* the path of the object directory that has all of these (store.h) */
    bool is_dirty; /* the user had uncommitted work; not restored by workspace_reopen() */
} Snapshot;

typedef struct {
    const Store *store;
    /* Leave out other refs, staged versions, and submodule and LFS content. */
    bool is_minimal;
    GPtrArray *warnings; /* gets a message for each thing that the run will lack */
    char **tags;         /* *tags is set to the list of the user's tags, as in RefList */
} SnapshotRequest;

/* Takes a snapshot of the work tree as it is now. The same work tree always gives the same base.
 * `process` is the `git status` that the caller has started. Nothing uncommitted is taken from the
 * directory `excluded`, which is relative to the top of the work tree, or NULL. */
bool snapshot_of_work_tree(Snapshot *snapshot, const SnapshotRequest *request,
                           StatusProcess *process, const char *excluded, GError **error);

/* Takes a snapshot of the commit that `ref` names, without any uncommitted work. */
bool snapshot_of_ref(Snapshot *snapshot, const SnapshotRequest *request, const char *ref,
                     GError **error);

/* Takes the snapshot of an earlier run again, from the "repository" object of its record. */
bool snapshot_of_record(Snapshot *snapshot, const SnapshotRequest *request,
                        const RunRepository *repository, GError **error);

/* Returns the ids of HEAD and of the commits that the refs name, one on each line. */
char *snapshot_list_given(const Snapshot *snapshot);

void snapshot_clear(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)
