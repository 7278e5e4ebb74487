#include "worker/preview_tunnels.h"

#include "base/fd.h"
#include "base/log.h"
#include "base/spawn.h"
#include "relay/frame.h"
#include "state/run_connection.h"

#include <signal.h>
#include <sys/socket.h>

enum {
    TUNNELS_MAX = 64
};

struct PreviewTunnels {
    const Worker *worker;
    char *id;
    char *lease;
    GThreadPool *threads; /* NULL until the first tunnel */
    /* Read and written atomically. */
    gint count; /* of open tunnels */
    gint closing;
    gint used_s; /* for preview_tunnels_used_us(), in seconds, rounded up */
};

PreviewTunnels *preview_tunnels_new(const Worker *worker, const char *id, const char *lease)
{
    PreviewTunnels *tunnels = g_new(PreviewTunnels, 1);
    *tunnels = (PreviewTunnels){worker, g_strdup(id), g_strdup(lease)};
    return tunnels;
}

static bool is_open(void *tunnels)
{
    return !g_atomic_int_get(&((PreviewTunnels *)tunnels)->closing);
}

typedef struct {
    PreviewTunnels *tunnels;
    int fd;
} RelayEnd;

static ssize_t send_to_relay(void *data, const char *bytes, size_t len)
{
    RelayEnd *end = data;
    g_atomic_int_set(&end->tunnels->used_s, (gint)(g_get_monotonic_time() / G_USEC_PER_SEC + 1));
    return send(end->fd, bytes, len, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static pid_t start_relay(const PreviewTunnels *tunnels, int *ours, GError **error)
{
    g_autofree char *program = spawn_helper_path("postern-relay", error);
    g_auto(RunConnection) connection = RUN_CONNECTION_CLOSED;
    int pair[2] = {-1, -1};
    if (!program ||
        !(run_connect(&connection, tunnels->worker->state, tunnels->id, RUN_REQUEST_EXEC) ||
          fail(error, "the thread's sandbox is not running")) ||
        !(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0 ||
          fail_errno(error, "cannot make a socket")))
        return -1;
    AUTO_CLOSE int theirs = pair[1];
    *ours = pair[0];
    return spawn_start(&(Spawn){.argv = (const char *const[]){program, NULL},
                                .cwd = "/",
                                .fds = (int[]){theirs, connection.init_channel},
                                .fd_count = 2,
                                .own_group = true},
                       error);
}

static void serve(void *given, void *data)
{
    g_autofree char *url = given;
    PreviewTunnels *tunnels = data;
    g_autofree char *path = g_strconcat("/leases/", tunnels->id, "/conduit", NULL);
    g_autoptr(GError) error = NULL;
    AUTO_CLOSE int fd = -1;
    pid_t relay = start_relay(tunnels, &fd, &error);
    g_autoptr(Client) client = relay > 0 ? client_new(url, tunnels->lease, &error) : NULL;
    if (client) {
        client_watch(client, (Meanwhile){is_open, tunnels});
        client_open_tunnel(client, path, FRAME_PROTOCOL,
                           (PumpEnd){fd, .send = send_to_relay, .data = &(RelayEnd){tunnels, fd}},
                           &error);
    }
    if (error)
        log_event("conduit_failed", "{s:s, s:o}", "run", tunnels->id, "error",
                  json_text(error->message));
    if (relay > 0) {
        kill(relay, SIGKILL);
        spawn_wait(relay);
    }
    g_atomic_int_add(&tunnels->count, -1);
}

void preview_tunnels_open(PreviewTunnels *tunnels, const json_t *requests)
{
    for (size_t i = 0;
         i < json_array_size(requests) && g_atomic_int_get(&tunnels->count) < TUNNELS_MAX; i++) {
        tunnels->threads = tunnels->threads ?: g_thread_pool_new(serve, tunnels, -1, FALSE, NULL);
        g_atomic_int_inc(&tunnels->count);
        g_thread_pool_push(
            tunnels->threads,
            g_strdup(json_get_string(json_array_get(requests, i), "url") ?: tunnels->worker->url),
            NULL);
    }
}

gint64 preview_tunnels_used_us(PreviewTunnels *tunnels)
{
    return (gint64)g_atomic_int_get(&tunnels->used_s) * G_USEC_PER_SEC;
}

void preview_tunnels_free(PreviewTunnels *tunnels)
{
    g_atomic_int_set(&tunnels->closing, true);
    if (tunnels->threads)
        g_thread_pool_free(tunnels->threads, FALSE, TRUE);
    g_free(tunnels->id);
    g_free(tunnels->lease);
    g_free(tunnels);
}
