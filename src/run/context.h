/* The working state of the supervisor, the process that looks after one run from outside its
 * sandbox. The steps of a run share it: prepare.c works out the policy and makes the workspace,
 * assembly.c starts the helper processes and describes the sandbox, and closing.c collects the
 * work. The top of run.c has the whole sequence. No file outside src/run uses this. */
#pragma once

#include "credentials/renewal.h"
#include "personal/personal.h"
#include "run/monitor/allow_service.h"
#include "run/monitor/approval_service.h"
#include "run/monitor/budget.h"
#include "run/monitor/forge_monitor.h"
#include "run/post_run.h"

typedef struct {
    /* Borrowed from the caller. */
    const char *state;        /* the path of Postern's state directory */
    const Launch *launch;     /* what the caller asked for: the options, and where keys come from */
    const Observer *observer; /* shows progress and notices to the user */
    /* Runs a repository's setup command. NULL if only the policy is wanted: then no setup runs, and
     * no root image is unpacked. */
    RunExecutor execute_setup;

    /* Filled in while the run is prepared. */
    Identity identity; /* the host user that the run's processes have */
    Policy *policy;
    Personal *personal; /* NULL without --personal */
    Limits limits;
    /* Of Part: a repository's workspace, scratch directory and record. A run with no repository
     * has one too. The first part's directory and record serve the run as a whole. */
    GPtrArray *parts;
    Scratch *scratch; /* the run's temporary directory; borrowed from the first part */
    Record *record;   /* borrowed from the first part */
    Forge forge;      /* how to reach GitHub or another git host */
    char *branch;     /* the remote branch that a push or a pull request would use */
    Approvals approvals;

    /* Filled in by assembly_start_helpers(). */
    RunBudget *budget;
    AllowService *allow_service;       /* NULL if `postern allow` may not widen the run */
    ApprovalService *approval_service; /* NULL if the edge never has to ask for an approval */
    ForgeMonitor *monitor; /* checks and performs the run's pushes and GitHub writes, or NULL */
    Edge *edge;            /* the proxy that all of the run's network traffic goes through */
    Renewal *renewal;      /* refreshes the agent's login when the edge asks */
    char *ca_pem;          /* the certificate of the CA with which the edge intercepts TLS */

    /* Of TmpfsRoot, or NULL: open descriptors of the sandbox's /tmp and other in-memory
     * directories. A run may have made a git worktree there, which is copied out after the sandbox
     * has died. */
    GArray *tmpfs;
    /* A lock that stops other processes from trimming the cache, or -1. Trimming spares what a
     * saved record names, so the lock is needed only until the record is saved. */
    int cache_hold;
    int record_lock;         /* held while a thread wakes, and once the sandbox has ended; or -1 */
    bool started;            /* the record is saved as running, and the command may have begun */
    bool was_asked_to_sleep; /* a client shut the thread's sandbox down, not the idle timer */
} Run;

/* Returns a Run that has only its borrowed fields set. */
Run context_new(const char *state, const Launch *launch, const Observer *observer,
                RunExecutor execute_setup);

/* Stops the run's helpers, releases its locks and frees its fields. Removes no file. */
void context_clear(Run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, context_clear)

static inline Part *part_at(const Run *run, guint index)
{
    return run->parts->pdata[index];
}

/* Whether the real value of the variable `name` was readable earlier: by this thread before it went
 * idle, or by the run that this one follows up. */
bool context_was_exposed(const Run *run, const char *name);

/* Returns the secrets whose real values the run can read, or could read earlier. A secret for which
 * the run has only ever had a placeholder is left out. The array borrows its elements. */
GPtrArray *context_exposed_secrets(const Run *run);

/* Opens the log file `name` of the run for appending. Returns the descriptor, or -1. */
int context_open_log(const Run *run, const char *name, GError **error);

/* How long a thread's sandbox stays up while no command uses it. */
uint64_t context_idle_ms(const Run *run);

/* The arguments for the functions of post_run.h. They borrow from `run`. */
PostRun context_post_run(const Run *run);
