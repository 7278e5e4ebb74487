/* One postern-job, as worker/job_protocol.h has it. It dies with the thread that started it. */
#pragma once

#include "model/order.h"
#include "worker/worker.h"

typedef struct {
    pid_t pid;
    int feed; /* -1 once it has ended */
    int result;
    bool is_ready;
    int status;
} Step;

#define STEP_NONE \
    {             \
        0, -1, -1 \
    }

/* The two descriptors are its stdin and stdout, or -1. Adds the worker's paths to `order`. */
bool step_start(Step *step, const Worker *worker, const char *name, Order *order, int in_fd,
                int out_fd, GError **error);

/* Once it has been reaped. One that left none has crashed, which is worth another attempt. */
json_t *step_result(const Step *step, GError **error);

void step_clear(Step *step);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Step, step_clear)
