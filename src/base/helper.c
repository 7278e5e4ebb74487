#include "base/helper.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "base/units.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>

static pid_t start(const HelperCall *call, int out_fd, GError **error)
{
    g_autofree char *program = spawn_helper_path(call->program, error);
    g_autofree char *text = json_print(call->request, false);
    AUTO_CLOSE int in_fd = program ? fd_from_bytes(span_of(text), error) : -1;
    if (in_fd < 0)
        return -1;
    int fds[SPAWN_FDS_MAX] = {in_fd, out_fd, -1};
#ifdef POSTERN_SANITIZED
    fds[STDERR_FILENO] = STDERR_FILENO;
#endif
    for (size_t i = 0; i < call->fd_count; i++)
        fds[HELPER_FD_FIRST + i] = call->fds[i];
    g_autofree char *path = g_strconcat("PATH=", g_getenv("PATH") ?: "/usr/bin:/bin", NULL);
    return spawn_start(&(Spawn){.argv = (const char *const[]){program, NULL},
                                .env = call->env ?: (const char *const[]){path, NULL},
                                .fds = fds,
                                .fd_count = HELPER_FD_FIRST + call->fd_count,
                                .own_group = true},
                       error);
}

static bool read_answer(const HelperCall *call, int fd, GString *answer, GError **error)
{
    int64_t deadline_ms = g_get_monotonic_time() / 1000 + call->timeout_ms;
    for (int64_t left; (left = deadline_ms - g_get_monotonic_time() / 1000) > 0;) {
        struct pollfd watched[] = {{fd, POLLIN}, {call->stop_fd ?: -1, POLLIN}};
        if (poll(watched, G_N_ELEMENTS(watched), (int)MIN(left, INT_MAX)) <= 0)
            continue;
        if (watched[1].revents)
            return fail(error, "%s was interrupted", call->title);
        char chunk[16 * 1024];
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (count <= 0)
            return count == 0 || fail_errno(error, "cannot read %s's answer", call->title);
        g_string_append_len(answer, chunk, count);
        if (answer->len > HELPER_MESSAGE_MAX)
            return fail(error, "%s's answer is over %d bytes", call->title, HELPER_MESSAGE_MAX);
    }
    g_autofree char *limit = units_format_duration((uint64_t)call->timeout_ms);
    return fail(error, "%s did not finish within its limit of %s", call->title, limit);
}

json_t *helper_ask(const HelperCall *call, GError **error)
{
    int out[2];
    if (pipe2(out, O_CLOEXEC) < 0) {
        error_set_errno(error, "cannot start %s", call->title);
        return NULL;
    }
    AUTO_CLOSE int answer_fd = out[0];
    pid_t pid = start(call, out[1], error);
    close(out[1]);
    if (pid < 0)
        return NULL;

    g_autoptr(GString) answer = g_string_new(NULL);
    bool answered = read_answer(call, answer_fd, answer, error);
    /* The pipe closes when the helper exits, and by then its status is fixed. */
    kill(-pid, SIGKILL);
    int status = spawn_wait(pid);
    if (!answered)
        return NULL;
    if (status != 0) {
        error_set_exit(error, call->title, status);
        return NULL;
    }
    return json_parse(span_of_string(answer), error);
}

json_t *helper_call(const HelperCall *call, GError **error)
{
    g_autoptr(json_t) answer = helper_ask(call, error);
    const char *cause = json_get_string(answer, "error");
    if (!cause)
        return g_steal_pointer(&answer);
    g_set_error_literal(error, POSTERN_ERROR, (int)json_get_integer(answer, "code"), cause);
    return NULL;
}

json_t *helper_read_request(GError **error)
{
    g_autoptr(GString) text = fd_read_all(STDIN_FILENO, HELPER_MESSAGE_MAX, error);
    return text ? json_parse(span_of_string(text), error) : NULL;
}

json_t *helper_failure(const GError *cause)
{
    return json_pack("{s:o, s:i}", "error", json_text(cause->message), "code",
                     cause->domain == POSTERN_ERROR ? cause->code : 0);
}

int helper_answer(const json_t *answer)
{
    g_autofree char *text = json_print(answer, false);
    return fd_write_all(STDOUT_FILENO, span_of(text), NULL) ? 0 : 1;
}

json_t *helper_encode_path(const char *path)
{
    if (!path)
        return NULL;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *escaped = g_strescape(absolute, NULL);
    return json_string(escaped);
}

char *helper_decode_path(const json_t *path)
{
    return json_is_string(path) ? g_strcompress(json_string_value(path)) : NULL;
}
