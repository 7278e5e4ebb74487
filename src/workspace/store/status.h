/* What is uncommitted in the user's repository, as `git status` tells it. */
#pragma once

#include "workspace/git/index_edits.h"
#include "workspace/repository.h"

typedef struct {
    Entry in_head;
    IndexEdit in_index;     /* for an unmerged path, HEAD's entry */
    bool is_from_work_tree; /* the base takes it from the work tree; otherwise, from the index */
    bool is_as_staged;      /* git sees no difference between the index and the work tree */
} StatusPath;

typedef struct {
    char *head;          /* NULL before the first commit */
    char *branch;        /* NULL if HEAD is detached */
    GTree *paths;        /* path to StatusPath, in the order of git's index */
    GPtrArray *unmerged; /* of paths */
} Status;

void status_clear(Status *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Status, status_clear)

/* A `git status` under way. It is the slowest step of a warm start, so the others run beside it. */
typedef struct StatusProcess StatusProcess;

StatusProcess *status_process_start(const char *dir, const char *scratch_dir, GError **error);

/* Leaves out the paths under the directory `withheld`, which is relative to the top, or NULL. */
bool status_process_finish(StatusProcess *process, const Repository *repository,
                           const char *excluded, Status *status, GError **error);

void status_process_free(StatusProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StatusProcess, status_process_free)

/* Git LFS stores each file that it is asked to hash. This "-c" setting has it do so in scratch. */
char *status_lfs_setting(const char *scratch_dir);
