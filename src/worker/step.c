#include "worker/step.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/spawn.h"
#include "worker/job_protocol.h"

#include <fcntl.h>

bool step_start(Step *step, const Worker *worker, JobStep kind, Order *order, int in_fd, int out_fd,
                GError **error)
{
    codec_set_text(&order->home, worker->home);
    codec_set_text(&order->state, worker->state);
    codec_set_text(&order->config, worker->config_path);
    g_autoptr(json_t) document = order_to_json(order);
    g_autofree char *program = spawn_helper_path("postern-job", error),
                    *text = json_print(document, false);
    AUTO_CLOSE int order_fd = program ? fd_from_bytes(span_of(text), error) : -1;
    AUTO_CLOSE int feed = -1;
    if (order_fd < 0 || (step->result = fd_from_bytes(span_of(""), error)) < 0 ||
        !channel_pair(&step->feed, &feed, error))
        return false;
    /* The job's stdout and stderr carry the command's output with secrets not hidden, so both are
     * discarded. Stderr goes to /dev/zero rather than /dev/null, because a supervisor merges two
     * streams that lead to the same file. */
    AUTO_CLOSE int err_fd = open("/dev/zero", O_WRONLY | O_CLOEXEC);
    const int fds[JOB_FD_COUNT] = {in_fd, out_fd, err_fd, order_fd, feed, step->result};
    const char *name = job_step_names()->words[kind];
    pid_t pid = spawn_start(&(Spawn){.argv = (const char *const[]){program, name, NULL},
                                     .env = (const char *const *)worker->env,
                                     .cwd = "/",
                                     .fds = fds,
                                     .fd_count = JOB_FD_COUNT,
                                     .own_group = true},
                            error);
    if (pid < 0)
        close_fd(&step->feed);
    step->pid = MAX(pid, 0);
    return pid > 0;
}

json_t *step_result(const Step *step, GError **error)
{
    lseek(step->result, 0, SEEK_SET);
    g_autoptr(GString) text = fd_read_all(step->result, JOB_MESSAGE_BYTES_MAX, NULL);
    g_autoptr(json_t) result =
        text && step->status == 0 ? json_parse(span_of_string(text), NULL) : NULL;
    if (!result)
        error_set_as(ERROR_TRY_AGAIN, error,
                     "the run's supervisor on the worker ended unexpectedly, with status %d",
                     step->status);
    else if (json_get_string(result, "error"))
        g_set_error_literal(error, POSTERN_ERROR, (int)json_get_integer(result, "code"),
                            json_get_string(result, "error"));
    else
        return g_steal_pointer(&result);
    return NULL;
}

void step_clear(Step *step)
{
    close_fd(&step->feed);
    close_fd(&step->result);
    *step = (Step)STEP_NONE;
}
