/* What passes between a worker and postern-job, which does one step of a run and has no network of
 * its own: `postern-job STEP`, with the command's input on stdin.
 *
 * The order is the server's (worker/protocol.h) without the lease, and with the worker's "state",
 * "home", "dir", "config" and "server". A step that makes a checkpoint leaves "pack" and "patch" in
 * that directory, where the next step finds them, and has the "record" in its result. It
 * leaves neither for the order's "stored_tip".
 *
 *   step           result
 *   run            record
 *   review         review, and the agent's record
 *   publish        published, if there was anything to
 *   thread         none: it is the supervisor, until the thread ends
 *   exec           exit_code, of the order's "command"
 *   load_history   {}, from stdin
 *   save_history   {}, to stdout
 *   settle, stop   record
 *   sweep          {}; it removes the runs that have no directory in jobs/
 *
 * A failure has an "error" and its "code". */
#pragma once

#include <errno.h>

enum {
    JOB_FD_ORDER = 3,
    JOB_FD_FEED, /* as in state/output_log.h, with the two kinds below */
    JOB_FD_RESULT,
    JOB_FD_COUNT,
};

enum {
    JOB_FEED_NOTICE = 'n',
    JOB_FEED_READY = 'r', /* of a thread */
    JOB_MESSAGE_BYTES_MAX = 64 << 20,
};

#define JOB_DIRS "jobs"
#define JOB_PUBLISHING "publishing" /* in the job's directory: the state directory of that step */
