/* What a run finds inside: its files and its environment. */
#pragma once

#include "policy/policy.h"
#include "sandbox/mounts/system_root.h"
#include "workspace/workspace.h"

#define INSIDE_CACHE INSIDE_DISK "/.cache"

typedef struct {
    const Policy *policy;
    const Workspace *const *workspaces; /* ends with NULL; the command starts in the first */
    const char *command;                /* or NULL */
    json_t *history;                    /* from history_prepare(), or NULL */
    const MountPlan *mounts;            /* further ones, or NULL */
    const char *cwd;                    /* with no workspace; NULL for the home */
    char **exposed;                     /* host paths to show read-only, or NULL */
    const char *state;                  /* stays hidden, wherever it is */
    const char *disk_dir; /* the run's own, on the host: for temporary files and caches */
    const char *ca_pem;   /* PEM */
    bool nested;
} ContentsOptions;

typedef struct {
    MountPlan *mounts;
    char **env;
    char *cwd;
} Contents;

bool contents_plan(const ContentsOptions *options, Contents *contents, GError **error);

void contents_clear(Contents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)
