/* Starts one postern-job process, and reads its result. job_protocol.h describes what passes
 * between the two, and watch.h reads the job's output and reaps it. The job is killed if the POSIX
 * thread that started it ends. */
#pragma once

#include "model/order.h"
#include "worker/job_protocol.h"
#include "worker/worker.h"

typedef struct {
    pid_t pid;     /* 0 if the job is not running */
    int feed;      /* the worker's end of JOB_FD_FEED; -1 once the job has ended */
    int result;    /* the in-memory file that is the job's JOB_FD_RESULT */
    bool is_ready; /* the job has sent JOB_FEED_READY */
    int status;    /* once the job is reaped: its exit status, or 128 plus a signal number */
} Step;

#define STEP_NONE \
    {             \
        0, -1, -1 \
    }

/* Adds the worker's paths to `order`, and starts a job with that order. `in_fd` and `out_fd` are
 * the job's stdin and stdout, or -1. */
bool step_start(Step *step, const Worker *worker, JobStep kind, Order *order, int in_fd, int out_fd,
                GError **error);

/* Returns the result of a job that has been reaped, or NULL with the job's own error. A job that
 * left no result has crashed or was killed, and the error is then ERROR_TRY_AGAIN. */
json_t *step_result(const Step *step, GError **error);

/* Closes the step's descriptors. Does not kill or reap the job. */
void step_clear(Step *step);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Step, step_clear)
