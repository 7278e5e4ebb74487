/* What the files that implement workspace.h share. */
#pragma once

#include "workspace/workspace.h"

struct Workspace {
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
    IndexFile *manifest;
    GPtrArray *touched;
    bool top_spoiled;
};

char *workspace_scratch_path(const Workspace *workspace, const char *name);

/* Sets `written_dir` and `shallow_file` from the other fields. */
void workspace_derive_paths(Workspace *workspace);

/* Writes what workspace_reopen() reads. */
bool workspace_save(const Workspace *workspace, GError **error);

/* Each of several repositories has its own. */
char *workspace_store_inside(const Workspace *workspace);

void workspace_add_tree(const Workspace *workspace, MountPlan *plan, const char *target,
                        MountKind kind);

/* Sets the fields that come from the survey, unless they are set. */
bool workspace_survey(Workspace *workspace, GError **error);

/* Each path is ended by a NUL. */
GString *workspace_join_paths(const GPtrArray *paths);
