/* The commit that a run starts from: HEAD, with one commit on top for whatever is uncommitted. */
#pragma once

#include "base/json.h"
#include "workspace/index_edits.h"
#include "workspace/store.h"

typedef struct {
    char *head;   /* NULL before the first commit */
    char *branch; /* NULL if HEAD is detached */
    char *base;
    char *view; /* in the store */
} Snapshot;

/* A `git status` under way in the user's repository. It is the slowest step of a warm start, so
 * the others run beside it. */
typedef struct StatusJob StatusJob;

StatusJob *status_job_start(const char *dir, const char *scratch_dir, GError **error);
void status_job_free(StatusJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StatusJob, status_job_free)

/* The same work tree always gives the same base. Nothing uncommitted is taken from the
 * directory `withheld`, which is relative to the top, or NULL. */
bool snapshot_of_work_tree(Snapshot *snapshot, const Store *store, StatusJob *job,
                           const char *withheld, GError **error);
bool snapshot_of_ref(Snapshot *snapshot, const Store *store, const char *ref, GError **error);

/* From a record's "repository". */
bool snapshot_of_record(Snapshot *snapshot, const Store *store, const json_t *repository,
                        GError **error);

/* How the user's index differed from the files of the base. */
IndexEdits *snapshot_read_index_edits(const Snapshot *snapshot, GError **error);

void snapshot_clear(Snapshot *snapshot);
