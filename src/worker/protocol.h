/* The protocol between a worker and a server, and the limits that both sides use. The worker makes
 * every request, and data/openapi.yaml has their schemas.
 *
 * A claim asks for a run. The reply is {} if none is waiting, or else an order (model/order.h).
 * The order includes a lease: a token, valid for a short time, for requests about that one run.
 *
 * A heartbeat lists the worker's runs, and renews their leases. The reply has three lists of ids:
 *
 *   lost     the worker no longer holds the lease, and must kill the run and report nothing more
 *   killed   the run was cancelled or superseded, and the worker must kill it
 *   poked    the server has something for the run, which the worker fetches by sending a report
 *
 * A report carries one run's output, files and results, and renews its lease. Each report has a
 * serial number, so one that is sent twice counts once. A report's "checkpoint" lists files that
 * earlier reports uploaded. The server stores those and the report's "record" in one transaction,
 * in place of the previous checkpoint. The reply to a report has these members:
 *
 *   stop        if the run is to end, the status that it will have (model/queue_status.h)
 *   yields      not 0 if the thread is to give up its slot as soon as it has no command to run
 *   revoked     as in the order
 *   rotations   as in the order
 *   decisions   answers to approvals: [{"place", "outcome", "decided_by"}], where "place" is
 *               the worker's key for the approval
 *   command     the thread's first command that has not ended
 *   summons     [{"url"}]: each asks for a preview tunnel to that server (preview_tunnels.h) */
#pragma once

enum {
    WORKER_PROTOCOL = 1,         /* the version that a worker names in each claim */
    WORKER_WAIT_MS_MAX = 5000,   /* how long the server may hold a claim or a heartbeat open */
    WORKER_PART_BYTES = 1 << 20, /* files are uploaded in parts of this size, one in a report */
    WORKER_FILE_BYTES_MAX = 128 * WORKER_PART_BYTES, /* for each file of a checkpoint */
    WORKER_ANSWER_BYTES_MAX = 50000,                 /* for an agent's final message */
    WORKER_EXIT_NO_RESTART = 3, /* the exit status of a worker that would fail again if restarted */
};
