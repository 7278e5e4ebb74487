/* What a run starts from: the user's HEAD and refs, and two private commits for the files. */
#pragma once

#include "workspace/store/refs.h"
#include "workspace/store/status.h"
#include "workspace/store/store.h"

typedef struct {
    char *head;     /* NULL before the first commit */
    char *branch;   /* NULL if HEAD is detached */
    char *base;     /* HEAD, or a commit on it with whatever is uncommitted */
    char *checkout; /* the base, or a commit on it with the content of submodules and LFS files */
    json_t *refs;   /* as in refs.h */
    char *view;     /* in the store; it has all of these */
    bool is_dirty;  /* the base or the index has uncommitted work; not known once reopened */
} Snapshot;

typedef struct {
    const Store *store;
    bool is_minimal; /* these two are as in WorkspaceOptions */
    GPtrArray *warnings;
    char **tags; /* is set to the `tags` of a RefList */
} SnapshotRequest;

/* The same work tree always gives the same base. Nothing uncommitted is taken from the
 * directory `withheld`, which is relative to the top, or NULL. */
bool snapshot_of_work_tree(Snapshot *snapshot, const SnapshotRequest *request,
                           StatusProcess *process, const char *excluded, GError **error);
bool snapshot_of_ref(Snapshot *snapshot, const SnapshotRequest *request, const char *ref,
                     GError **error);

/* From a record's "repository". */
bool snapshot_of_record(Snapshot *snapshot, const SnapshotRequest *request,
                        const json_t *repository, GError **error);

/* HEAD and the commits that the refs name, one id a line. */
char *snapshot_list_given(const Snapshot *snapshot);

void snapshot_clear(Snapshot *snapshot);
