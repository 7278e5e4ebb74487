#include "worker/probe.h"

#include "base/channel.h"
#include "base/fd.h"
#include "state/credential_control.h"
#include "state/state.h"

#include <poll.h>

#define SOCKET "probe"

enum {
    ANSWER_TIMEOUT_MS = 5000
};

int probe_listen(const Worker *worker, GError **error)
{
    g_autofree char *path = g_build_filename(worker->state, SOCKET, NULL);
    unlink(path);
    return channel_open_socket(worker->state, SOCKET, true, error);
}

void probe_answer(const Worker *worker, int listener)
{
    const char *why_not_ready = g_atomic_int_get(&worker->draining) ? "it is draining, to shut down"
                                : !g_atomic_int_get(&worker->is_connected)
                                    ? "no server has answered its last heartbeat"
                                    : NULL;
    for (int peer; (peer = control_accept(listener)) >= 0; close(peer))
        channel_send(peer,
                     json_pack("{s:s, s:s*}", "type", "health", "why_not_ready", why_not_ready), -1,
                     NULL);
}

static bool read_health(int fd, bool wants_ready, GError **error)
{
    if (poll(&(struct pollfd){fd, POLLIN}, 1, ANSWER_TIMEOUT_MS) < 1)
        return fail(error, "it does not answer within %d seconds", ANSWER_TIMEOUT_MS / 1000);
    g_autoptr(json_t) health = channel_receive(fd, NULL, error);
    const char *why_not_ready = json_get_string(health, "why_not_ready");
    return health && (!wants_ready || !why_not_ready || fail(error, "%s", why_not_ready));
}

bool probe_ask(const char *question, GError **error)
{
    bool wants_ready = g_str_equal(question, "ready");
    if (!wants_ready && !g_str_equal(question, "alive"))
        return fail(error, "--probe takes alive or ready");
    g_autofree char *home = state_dir(error);
    if (!home)
        return false;
    bool has_found = false;
    for (unsigned number = 1;; number++) {
        g_autofree char *dir = g_strdup_printf("%s/workers/%u", home, number);
        if (access(dir, F_OK) < 0)
            return has_found || fail(error, "no worker runs in %s", home);
        /* A worker that has ended leaves a socket that refuses connections. */
        AUTO_CLOSE int fd = channel_open_socket(dir, SOCKET, false, NULL);
        if (fd >= 0 && !read_health(fd, wants_ready, error))
            return fail_prefix(error, "worker %u is not %s: ", number, question);
        has_found |= fd >= 0;
    }
}
