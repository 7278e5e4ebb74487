/* The supervisor's working state for one run, which the steps in run.c, prepare.c, assembly.c and
 * closing.c share. No file outside src/run uses it. The top of run.c describes those steps. */
#pragma once

#include "credentials/renewal.h"
#include "personal/personal.h"
#include "run/monitor/approval_service.h"
#include "run/monitor/forge_monitor.h"
#include "run/post_run.h"

typedef struct {
    /* Borrowed from the caller. */
    const char *state; /* the path of Postern's state directory */
    const Launch *launch;
    const Observer *observer; /* shows progress and notices to the user */
    /* Runs a repository's setup command. NULL if only the policy is wanted: then no setup runs, and
     * no root image is unpacked. */
    RunExecutor execute_setup;

    /* Filled in while the run is prepared. */
    Identity identity; /* the host user that the run's processes have */
    Policy *policy;
    Personal *personal; /* NULL without --personal */
    Limits limits;
    GPtrArray *parts; /* of Part: one for each repository, and never fewer than one */
    Scratch *scratch; /* the run's temporary directory; borrowed from the first part */
    Record *record;   /* borrowed from the first part */
    Forge forge;      /* how to reach GitHub or another git host */
    char *branch;     /* the remote branch that a push or a pull request would use */
    Approvals approvals;

    /* Filled in by assembly_start_helpers(). */
    ApprovalService *approval_service; /* NULL if the edge never has to ask for an approval */
    ForgeMonitor *monitor;             /* NULL if the run cannot use the door */
    Edge *edge;
    Renewal *renewal; /* refreshes the agent's login when the edge asks */
    char *ca_pem;     /* the certificate of the CA with which the edge intercepts TLS */

    /* Of TmpfsRoot: keeps the sandbox's in-memory directories readable after it has died, until the
     * git worktrees in them are copied out. May be NULL. */
    GArray *tmpfs;
    /* A descriptor that stops the cache from being trimmed until the saved record names the entries
     * that the run uses; or -1. */
    int cache_hold;
    int thread_lock;         /* held while a thread's sandbox starts or shuts down; or -1 */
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
