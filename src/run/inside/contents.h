/* Decides what a run finds in its sandbox: the mounts, the environment and the starting directory.
 * The supervisor passes the result to the isolation back end, which builds the sandbox. Postern's
 * state, the secret store's key and the GitHub App's key are hidden even if a mount would show
 * them. With `--isolation local` there is no such protection, and the run gets the host's
 * environment. */
#pragma once

#include "model/observer.h"
#include "personal/personal.h"
#include "policy/policy.h"
#include "sandbox/mounts/system_root.h"
#include "workspace/workspace.h"

/* Where package managers in the sandbox keep their caches. */
#define INSIDE_CACHE INSIDE_DISK "/.cache"

typedef struct {
    const Policy *policy;
    const Personal *personal; /* NULL without --personal */
    const Observer *observer;
    const Workspace *const *workspaces; /* ends with NULL; the command starts in the first */
    const char *command;                /* a host program that the sandbox must show, or NULL */
    /* The host directories that keep the agent's conversations, from history_prepare(); or NULL. */
    json_t *history;
    const MountPlan *mounts; /* more mounts to add, or NULL */
    const char *cwd;         /* where to start if there is no workspace; NULL for the home */
    char **exposed;          /* host paths to show read-only (--mount), or NULL */
    const char *state;       /* Postern's state directory, which is to be hidden */
    const char *disk_dir;    /* the run's host directory for temporary files and caches */
    const char *ca_pem;      /* the certificate of the edge's CA */
    bool nested;             /* the run may make sandboxes of its own, so /proc is not masked */
} ContentsOptions;

typedef struct {
    MountPlan *mounts;
    char **env;
    char *cwd;
} Contents;

/* Fills in *contents, which must be zeroed. Mounts nothing yet. Clear *contents even on failure. */
bool contents_plan(const ContentsOptions *options, Contents *contents, GError **error);

void contents_clear(Contents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)
