/* What the files that implement workspace.h share. */
#pragma once

#include "sandbox/mounts/mount_plan.h"
#include "workspace/checkout.h"

#define WORKSPACE_STATE_FILE "workspace.json"

typedef struct Workspace {
    char *scratch_dir;
    char *root;
    char *cwd;
    char *place; /* or NULL */
    Snapshot snapshot;
    Checkout checkout;
    bool overlay;

    char *written_dir;
    char *shallow_file;
    char *user_git_dir;
    char *origin;

    /* From the survey, which is made once and serves both capture and repair. */
    IndexFile *checkout_index;
    GPtrArray *touched;
    bool top_changed;
} Workspace;

char *workspace_scratch_path(const Workspace *workspace, const char *name);

/* Sets `written_dir` and `shallow_file` from the other fields. */
void workspace_derive_paths(Workspace *workspace);

/* Writes what workspace_reopen() reads. */
bool workspace_save(const Workspace *workspace, GError **error);

bool workspace_load(Workspace *workspace, GError **error);

/* Each of several repositories has its own. */
char *workspace_store_inside(const Workspace *workspace);

void workspace_add_tree(const Workspace *workspace, MountPlan *plan, const char *target,
                        MountKind kind);

/* Sets the fields that come from the survey, unless they are set. */
bool workspace_find_touched(Workspace *workspace, GError **error);

/* Each path is ended by a NUL. */
GString *workspace_join_paths(const GPtrArray *paths);
