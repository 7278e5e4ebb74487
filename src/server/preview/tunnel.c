#include "server/preview/tunnel.h"

#include "server/http/reply.h"
#include "server/runs/queue.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    POLL_MS = 1000,
    WAIT_POLLS = 15,    /* how long to wait for a tunnel */
    REQUEST_POLLS = 3,  /* between two tunnel requests */
    SILENCE_POLLS = 30, /* how long a tunnel may accept no bytes */
    KEPT_US = 20 * G_USEC_PER_SEC,
    READ_BYTES = 64 * 1024,
};

struct PreviewTunnel {
    Server *server;
    char *lease; /* the lease's hash, which is also the topic for "a tunnel is free" */
    Upgraded *upgraded;
    GString *in;
    size_t taken;
    bool is_reusable;
    gint64 kept_us;
};

static void preview_tunnel_free(void *data)
{
    PreviewTunnel *tunnel = data;
    g_clear_pointer(&tunnel->upgraded, reply_upgraded_close);
    g_string_free(tunnel->in, TRUE);
    g_free(tunnel->lease);
    g_free(tunnel);
}

int preview_tunnel_fd(const PreviewTunnel *tunnel)
{
    return reply_upgraded_fd(tunnel->upgraded);
}

Span preview_tunnel_rest(const PreviewTunnel *tunnel)
{
    return span_skip(span_of_string(tunnel->in), tunnel->taken);
}

void preview_tunnel_release(PreviewTunnel *tunnel)
{
    Server *server = tunnel->server;
    if (!tunnel->is_reusable || preview_tunnel_rest(tunnel).len > 0) {
        preview_tunnel_free(tunnel);
        return;
    }
    g_autofree char *topic = g_strdup(tunnel->lease);
    tunnel->kept_us = g_get_monotonic_time();
    g_mutex_lock(&server->lock);
    g_queue_push_head(&server->spare_tunnels, tunnel);
    g_mutex_unlock(&server->lock);
    notifier_notify(server->notifier, topic);
}

static void on_upgrade(void *data, Upgraded *upgraded, Span early)
{
    PreviewTunnel *tunnel = data;
    tunnel->upgraded = upgraded;
    tunnel->is_reusable = early.len == 0;
    preview_tunnel_release(tunnel);
}

json_t *preview_tunnel_accept(Call *call, GError **error)
{
    if (g_strcmp0(call_header(call, "Upgrade"), FRAME_PROTOCOL) != 0)
        return refuse(error, 400,
                      "a preview tunnel needs the header Upgrade: " FRAME_PROTOCOL
                      ", which a proxy must pass on");
    PreviewTunnel *tunnel = g_new(PreviewTunnel, 1);
    *tunnel = (PreviewTunnel){call->server, g_strdup(call->bearer_hash), .in = g_string_new(NULL)};
    call->stream = (Stream){.free = preview_tunnel_free, .data = tunnel, .upgrade = on_upgrade};
    call_add_field(call, "Upgrade", FRAME_PROTOCOL);
    return json_object();
}

static int compare_lease(const void *tunnel, const void *lease)
{
    return g_strcmp0(((const PreviewTunnel *)tunnel)->lease, lease);
}

/* Takes a spare tunnel for `lease`, if there is one. A spare tunnel that is readable has been
 * closed by the worker. */
static PreviewTunnel *find(Server *server, const char *lease)
{
    for (;;) {
        g_mutex_lock(&server->lock);
        GList *link = g_queue_find_custom(&server->spare_tunnels, lease, compare_lease);
        PreviewTunnel *tunnel = link ? link->data : NULL;
        if (link)
            g_queue_delete_link(&server->spare_tunnels, link);
        g_mutex_unlock(&server->lock);
        if (!tunnel || poll(&(struct pollfd){preview_tunnel_fd(tunnel), POLLIN}, 1, 0) == 0)
            return tunnel;
        preview_tunnel_free(tunnel);
    }
}

/* Stores a tunnel request, in the table summons, for the reply to the worker's next report. */
static bool request_tunnel(Call *call, const json_t *run)
{
    const json_t *now = queue_lock(call->db, json_get_string(run, "id"));
    bool is_same = json_member_is(now, "lease", json_get_string(run, "lease"));
    if (is_same) {
        db_rows(call->db, "INSERT INTO summons VALUES ($1, $2)", FIELD(run, "id"),
                TEXT(call->server->advertised));
        queue_notify_worker(call->db, now);
    }
    return db_commit(call->db) && is_same;
}

PreviewTunnel *preview_tunnel_take(Call *call, const json_t *run, GError **error)
{
    const char *lease = json_get_string(run, "lease");
    g_autoptr(Listener) listener = notifier_listen(call->server->notifier, lease);
    gint64 began_us = g_get_monotonic_time();
    for (gint64 polls = 0, due = 0;
         polls < WAIT_POLLS && !server_is_stopping(call->server) && !call_is_abandoned(call);
         polls = (g_get_monotonic_time() - began_us) / 1000 / POLL_MS) {
        PreviewTunnel *tunnel = find(call->server, lease);
        if (tunnel)
            return tunnel;
        if (polls >= due && !request_tunnel(call, run))
            break;
        due = polls >= due ? polls + REQUEST_POLLS : due;
        listener_wait(listener, POLL_MS);
    }
    return refuse(error, 503,
                  "the thread's worker did not connect to the server for this preview in time; the "
                  "worker's log may say why");
}

bool preview_tunnel_send(PreviewTunnel *tunnel, Span frames)
{
    tunnel->is_reusable = false;
    for (int silent = 0;
         frames.len > 0 && silent < SILENCE_POLLS && !server_is_stopping(tunnel->server);) {
        ssize_t len =
            send(preview_tunnel_fd(tunnel), frames.data, frames.len, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (len < 0 && errno != EAGAIN)
            break;
        frames = span_skip(frames, (size_t)MAX(len, 0));
        silent = len > 0 || poll(&(struct pollfd){preview_tunnel_fd(tunnel), POLLOUT}, 1, POLL_MS)
                     ? 0
                     : silent + 1;
    }
    return frames.len == 0;
}

FrameKind preview_tunnel_next(PreviewTunnel *tunnel, Span *payload)
{
    for (gint64 until_us = g_get_monotonic_time() + POLL_MS * 1000L;;) {
        Span rest = preview_tunnel_rest(tunnel);
        FrameKind kind = frame_take(&rest, payload);
        tunnel->taken = tunnel->in->len - rest.len;
        tunnel->is_reusable = kind == FRAME_END || kind == FRAME_FAILED;
        if (kind != FRAME_NONE || g_get_monotonic_time() > until_us ||
            poll(&(struct pollfd){preview_tunnel_fd(tunnel), POLLIN}, 1, POLL_MS) < 1)
            return kind;
        g_string_set_size(g_string_erase(tunnel->in, 0, (gssize)tunnel->taken),
                          rest.len + READ_BYTES);
        tunnel->taken = 0;
        ssize_t len =
            recv(preview_tunnel_fd(tunnel), tunnel->in->str + rest.len, READ_BYTES, MSG_DONTWAIT);
        g_string_truncate(tunnel->in, rest.len + (size_t)MAX(len, 0));
        if (len == 0 || (len < 0 && errno != EAGAIN)) {
            *payload = span_of("the connection to the thread has ended");
            return FRAME_FAILED;
        }
    }
}

void preview_tunnel_sweep(Server *server)
{
    GQueue old = G_QUEUE_INIT;
    g_mutex_lock(&server->lock);
    for (const PreviewTunnel *last;
         (last = g_queue_peek_tail(&server->spare_tunnels)) &&
         (server_is_stopping(server) || g_get_monotonic_time() - last->kept_us > KEPT_US);)
        g_queue_push_head(&old, g_queue_pop_tail(&server->spare_tunnels));
    g_mutex_unlock(&server->lock);
    g_queue_clear_full(&old, preview_tunnel_free);
}
