/* The protocol between a worker and postern-job. The worker divides its work on a run into steps,
 * and starts `postern-job STEP` for each. A job never talks to the server itself: the worker passes
 * on its output, and fetches the GitHub and model tokens that it needs (report.h).
 *
 * The job reads its order (model/order.h) as JSON from JOB_FD_ORDER. While it works, it sends
 * output and notices to JOB_FD_FEED. At the end it writes one JSON object to JOB_FD_RESULT: either
 * the result that JobStep lists, or {"error": message, "code": ErrorCode}. The input of the run's
 * command is the job's stdin.
 *
 * A step whose result is {"record"} also leaves the change set in the order's `dir`, as the files
 * "pack" and "patch", for the worker to upload and for later steps to use. The step leaves neither
 * if the change's tip is the order's `stored_tip`, since the server has that change already. */
#pragma once

#include "base/names.h"

/* Each comment ends with the members of the step's result. */
typedef enum {
    JOB_RUN,          /* runs the command or agent: {"record"} */
    JOB_REVIEW,       /* reviews a pull request: {"review"}, and the agent's "record" if it ran */
    JOB_PUBLISH,      /* pushes the stored change: {"published"}, or {} if there was nothing */
    JOB_THREAD,       /* is a thread's supervisor until the sandbox ends; a result is an error */
    JOB_EXEC,         /* runs the order's `command` in the thread: {"exit_code"} */
    JOB_LOAD_HISTORY, /* unpacks the agent's conversations from stdin into the thread: {} */
    JOB_SAVE_HISTORY, /* writes the agent's conversations to stdout, as a tar archive: {} */
    JOB_SETTLE,       /* has the gate judge a thread's change; the thread goes on: {"record"} */
    JOB_STOP,         /* ends the thread, and takes its change through the gate: {"record"} */
    JOB_SWEEP,        /* removes the worker's copies of runs with no entry in JOB_DIRS: {} */
    JOB_STEP_COUNT,
} JobStep;

/* The word for each JobStep on postern-job's command line. */
static inline const Names *job_step_names(void)
{
    static const char *const words[JOB_STEP_COUNT] = {
        [JOB_RUN] = "run",
        [JOB_REVIEW] = "review",
        [JOB_PUBLISH] = "publish",
        [JOB_THREAD] = "thread",
        [JOB_EXEC] = "exec",
        [JOB_LOAD_HISTORY] = "load_history",
        [JOB_SAVE_HISTORY] = "save_history",
        [JOB_SETTLE] = "settle",
        [JOB_STOP] = "stop",
        [JOB_SWEEP] = "sweep",
    };
    static const Names names = NAMES_OF(words);
    return &names;
}

enum {
    JOB_FD_ORDER = 3,
    JOB_FD_FEED, /* a packet socket; the first byte of each packet is its kind */
    JOB_FD_RESULT,
    JOB_FD_COUNT,
};

/* Kinds of packet on JOB_FD_FEED, beside those for output in state/output_log.h. */
enum {
    JOB_FEED_NOTICE = 'n', /* a line of text from Postern for the user */
    JOB_FEED_READY = 'r',  /* the thread's sandbox is up, and can take commands */
};

enum {
    JOB_MESSAGE_BYTES_MAX = 64 << 20 /* for an order, and for a result */
};

/* The directory, in the worker's state directory, that has a subdirectory for each attempt: one try
 * at one run. */
#define JOB_DIRS "jobs"

/* The state directory of JOB_PUBLISH, inside the attempt's directory. */
#define JOB_PUBLISHING "publishing"
