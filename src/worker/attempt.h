/* One attempt at one run, for as long as its lease lasts. */
#pragma once

#include "model/attempt_outcome.h"
#include "worker/preview_tunnels.h"
#include "worker/step.h"

/* In rising order of weight. */
typedef enum {
    KILLED_NOT,
    KILLED_QUITTING,
    KILLED_OVERDUE,
    KILLED_STOPPED,
    KILLED_LOST, /* the server hears no more of it */
} Killed;

typedef struct Attempt {
    Worker *worker;
    Order *order; /* for its steps */
    const char *id;
    char *dir;
    Client *client; /* with the lease */
    gint64 began_us;
    gint64 lease_us;
    int poked; /* an eventfd */
    int issuer;
    /* Under the worker's lock, as are the pids of the steps. */
    gint64 renewed_us;
    Killed killed;
    Step step;
    Step host; /* a thread's supervisor */
    /* For report.h. */
    json_int_t serial;
    json_t *pending;
    size_t pending_bytes;
    gint64 reported_us;
    json_t *news;
    json_t *artifacts_sent; /* the stamp of each */
    char *refusal;          /* why the server would not take a report; or NULL */
    bool may_be_stale;      /* its order may have been on the way for a tenth of its lease */
    /* For watch.h. */
    char *state; /* where the step at hand keeps the run */
    char *run;   /* its id there */
    off_t decisions_read;
    bool has_sent_record;
    json_t *approvals_seen;
    json_int_t command; /* the thread's that is running; or 0 */
    GString *answer;
    Conduits *conduits;
} Attempt;

/* Takes `order`. `asked_us` is when the claim was sent. */
Attempt *attempt_new(Worker *worker, Order *order, gint64 asked_us);
void attempt_free(Attempt *attempt);

/* These three are for any thread that has the worker's lock. */
void attempt_kill(Attempt *attempt, Killed why);
void attempt_poke(const Attempt *attempt);
bool attempt_is_overdue(const Attempt *attempt);

Killed attempt_killed(Attempt *attempt);

/* Starts `step`, which is one of its two, unless it has been killed. */
bool attempt_start(Attempt *attempt, Step *step, const char *name, int in_fd, int out_fd,
                   GError **error);

/* The "end" of a last report. `reason` may be NULL. */
json_t *attempt_end(AttemptOutcome outcome, const char *reason);
