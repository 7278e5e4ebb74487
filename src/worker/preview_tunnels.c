#include "worker/preview_tunnels.h"

#include "base/fd.h"
#include "base/log.h"
#include "base/spawn.h"
#include "relay/frame.h"
#include "state/thread_line.h"

#include <signal.h>
#include <sys/socket.h>

enum {
    CONDUITS_MAX = 64
};

struct Conduits {
    const Worker *worker;
    char *id;
    char *lease;
    GThreadPool *threads; /* or NULL */
    gint count;
    gint closing;
    gint used_s;
};

Conduits *conduits_new(const Worker *worker, const char *id, const char *lease)
{
    Conduits *conduits = g_new(Conduits, 1);
    *conduits = (Conduits){worker, g_strdup(id), g_strdup(lease)};
    return conduits;
}

static bool is_open(void *conduits)
{
    return !g_atomic_int_get(&((Conduits *)conduits)->closing);
}

typedef struct {
    Conduits *conduits;
    int fd;
} RelayEnd;

static ssize_t send_to_relay(void *data, const char *bytes, size_t len)
{
    RelayEnd *end = data;
    g_atomic_int_set(&end->conduits->used_s, (gint)(g_get_monotonic_time() / G_USEC_PER_SEC + 1));
    return send(end->fd, bytes, len, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static pid_t start_relay(const Conduits *conduits, int *ours, GError **error)
{
    g_autofree char *program = spawn_helper_path("postern-relay", error);
    g_auto(ThreadLine) line = THREAD_LINE_CLOSED;
    int pair[2] = {-1, -1};
    if (!program ||
        !(thread_call(&line, conduits->worker->state, conduits->id, "exec") ||
          fail(error, "the sandbox is not up")) ||
        !(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0 ||
          fail_errno(error, "cannot make a socket")))
        return -1;
    AUTO_CLOSE int theirs = pair[1];
    *ours = pair[0];
    return spawn_start(&(Spawn){.argv = (const char *const[]){program, NULL},
                                .cwd = "/",
                                .fds = (int[]){theirs, line.session},
                                .fd_count = 2,
                                .own_group = true},
                       error);
}

static void serve(void *given, void *data)
{
    g_autofree char *url = given;
    Conduits *conduits = data;
    g_autofree char *path = g_strconcat("/leases/", conduits->id, "/conduit", NULL);
    g_autoptr(GError) error = NULL;
    AUTO_CLOSE int fd = -1;
    pid_t relay = start_relay(conduits, &fd, &error);
    g_autoptr(Client) client = relay > 0 ? client_new(url, conduits->lease, &error) : NULL;
    if (client) {
        client_watch(client, (Meanwhile){is_open, conduits});
        client_open_tunnel(client, path, FRAME_PROTOCOL,
                           (PumpEnd){fd, .send = send_to_relay, .data = &(RelayEnd){conduits, fd}},
                           &error);
    }
    if (error)
        log_event("conduit_failed", "{s:s, s:o}", "run", conduits->id, "error",
                  json_text(error->message));
    if (relay > 0) {
        kill(relay, SIGKILL);
        spawn_wait(relay);
    }
    g_atomic_int_add(&conduits->count, -1);
}

void conduits_open(Conduits *conduits, const json_t *summons)
{
    for (size_t i = 0;
         i < json_array_size(summons) && g_atomic_int_get(&conduits->count) < CONDUITS_MAX; i++) {
        conduits->threads =
            conduits->threads ?: g_thread_pool_new(serve, conduits, -1, FALSE, NULL);
        g_atomic_int_inc(&conduits->count);
        g_thread_pool_push(
            conduits->threads,
            g_strdup(json_get_string(json_array_get(summons, i), "url") ?: conduits->worker->url),
            NULL);
    }
}

gint64 conduits_used_us(Conduits *conduits)
{
    return (gint64)g_atomic_int_get(&conduits->used_s) * G_USEC_PER_SEC;
}

void conduits_free(Conduits *conduits)
{
    g_atomic_int_set(&conduits->closing, true);
    if (conduits->threads)
        g_thread_pool_free(conduits->threads, FALSE, TRUE);
    g_free(conduits->id);
    g_free(conduits->lease);
    g_free(conduits);
}
