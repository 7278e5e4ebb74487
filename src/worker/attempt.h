/* An attempt is one worker's try at one run. If an attempt fails or its worker is lost, the server
 * may give the run to a worker again. perform.h carries an attempt out; this file holds its state.
 *
 * Lease. The worker may work on the run only while it holds the lease. Heartbeats and reports
 * renew it. If none gets through, the worker kills the run shortly before the lease would expire,
 * so that two workers never run it at once.
 *
 * Steps. The work is done by postern-job processes (step.h), one at a time. A thread also has a
 * long-lived job as its supervisor. No job is given the lease.
 *
 * Reports. Whatever the steps produce is gathered in `pending`, and sent to the server (report.h).
 *
 * Checkpoints. A checkpoint is the run's record and change set, stored on the server. A later
 * attempt starts from it, on any worker, so nothing on this worker's disk has to survive.
 *
 * Each attempt has its own POSIX thread. Other POSIX threads may only wake it or kill it. */
#pragma once

#include "model/attempt_outcome.h"
#include "worker/preview_tunnels.h"
#include "worker/step.h"

/* Why an attempt's processes were killed. If several reasons apply, the last in this list wins. */
typedef enum {
    KILLED_NOT,
    KILLED_QUITTING, /* the worker is shutting down */
    KILLED_OVERDUE,  /* the lease could not be renewed in time */
    KILLED_STOPPED,  /* the server stopped the run or refused a report, or the attempt is over */
    KILLED_LOST,     /* the lease has ended, so nothing more is sent to the server */
} KillReason;

typedef struct Attempt {
    Worker *worker;
    Order *order;    /* without the lease; it is passed to each step */
    const char *id;  /* the run's id on the server */
    char *dir;       /* holds the checkpoint's files; removed when the attempt ends */
    Client *client;  /* authenticates with the lease */
    gint64 began_us; /* by the monotonic clock, as are all times here */
    gint64 lease_us; /* how long the lease lasts after each renewal */
    int wake_fd;     /* an eventfd, for attempt_wake() */
    int issuer_fd;   /* the listening socket on which the steps ask for tokens */

    /* The worker's lock guards `renewed_us`, `killed`, and the `pid` of both steps. */
    gint64 renewed_us; /* when the last request that renewed the lease was sent */
    KillReason killed;
    Step step;       /* the current step */
    Step supervisor; /* for a thread: the JOB_THREAD step, which runs beside `step` */

    /* The state of report.h. */
    json_int_t serial;      /* of the last report */
    json_t *pending;        /* the members of the next report */
    size_t pending_bytes;   /* roughly the size of the events in `pending` */
    gint64 reported_us;     /* when the last report ended */
    json_t *last_reply;     /* the server's reply to the last report that it accepted, or NULL */
    json_t *artifacts_sent; /* from the name of each uploaded artifact to its stamp */
    char *refusal;          /* why the server did not accept a report, or NULL */
    bool may_be_stale;      /* the order may have been in transit for over a tenth of the lease */

    /* The state of watch.h. */
    char *state;            /* the state directory in which the current step keeps the run */
    char *run;              /* the run's id in that directory */
    off_t decisions_read;   /* how many bytes of the run's network log have been read */
    bool has_sent_record;   /* the record, as it was at the run's start, has been reported */
    json_t *approvals_seen; /* from the key of each reported approval to its outcome, or "" */
    json_int_t command;     /* the number of the thread's running command, or 0 */
    GString *answer;        /* the end of what was printed on stdout */

    PreviewTunnels *tunnels;
} Attempt;

/* Takes ownership of `order`. `asked_us` is when the claim was sent. Returns NULL if the order has
 * no usable lease. */
Attempt *attempt_new(Worker *worker, Order *order, gint64 asked_us);
void attempt_free(Attempt *attempt);

/* Kills the attempt's steps, and lets no more start. The caller holds the worker's lock. */
void attempt_kill(Attempt *attempt, KillReason why);

/* Makes the attempt send a report soon, and so fetch whatever the server has for the run. The
 * caller holds the worker's lock. */
void attempt_wake(const Attempt *attempt);

/* Whether the lease is about to expire, or has. The caller holds the worker's lock. */
bool attempt_is_overdue(const Attempt *attempt);

/* Returns why the attempt was killed, or KILLED_NOT. Takes the worker's lock. */
KillReason attempt_killed(Attempt *attempt);

/* Starts a postern-job in `step`, which is the attempt's `step` or its `supervisor`. `in_fd` and
 * `out_fd` are the job's stdin and stdout, or -1. Fails with ERROR_TRY_AGAIN if the job cannot be
 * started, or if the attempt has been killed. */
bool attempt_start_step(Attempt *attempt, Step *step, JobStep kind, int in_fd, int out_fd,
                        GError **error);

/* Returns the "end" member of an attempt's last report, which tells the server how the attempt
 * ended. `reason` is text for the user, or NULL. */
json_t *attempt_end_new(AttemptOutcome outcome, const char *reason);
