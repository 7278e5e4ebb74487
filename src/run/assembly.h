/* The pieces of one run, and how its helpers and its sandbox are put together. For run.c alone. */
#pragma once

#include "credentials/renewal.h"
#include "run/monitor/approval_service.h"
#include "run/monitor/forge_monitor.h"

typedef struct {
    const char *state;
    const Launch *launch;
    const Observer *observer;
    Identity identity;
    Policy *policy;
    Limits limits;
    GPtrArray *parts;
    Scratch *scratch; /* these two are the first part's */
    Record *record;
    Forge forge;
    char *branch; /* the one on the remote */
    Approvals approvals;
    ApprovalService *desk;
    ForgeMonitor *monitor;
    Edge *edge;
    Renewal *renewal;
    char *authority;
    GArray *tmpfs;   /* of TmpfsRoot, from the sandbox until its worktrees are rescued; or NULL */
    int cache_hold;  /* until the record names what it uses */
    int thread_lock; /* while a thread is on its way up or down */
    bool with_setup;
    bool started;
    bool was_asked_to_sleep;
} Run;

static inline Part *part_at(const Run *run, guint index)
{
    return run->parts->pdata[index];
}

/* Whether the run could read the variable before it slept, or the run that it continues could. */
bool assembly_was_exposed(const Run *run, const char *name);

/* The secrets that the run can read or once could, borrowed. */
GPtrArray *assembly_exposed_secrets(const Run *run);

/* One of the run's logs, to append to. */
int assembly_open_log(const Run *run, const char *name, GError **error);

/* The clerk, the desk and the edge. */
bool assembly_start_helpers(Run *run, GError **error);

/* Sets the record's "limits". */
Sandbox *assembly_make_sandbox(const Run *run, const Streams *streams, GError **error);
