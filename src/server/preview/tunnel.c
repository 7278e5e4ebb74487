#include "server/preview/tunnel.h"

#include "server/http/reply.h"
#include "server/runs/queue.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    LOOK_MS = 1000,
    WAIT_LOOKS = 15,    /* for a conduit */
    SUMMONS_LOOKS = 3,  /* between two summons */
    SILENCE_LOOKS = 30, /* of one that takes nothing */
    KEPT_US = 20 * G_USEC_PER_SEC,
    READ_BYTES = 64 * 1024,
};

struct Conduit {
    Server *server;
    char *lease; /* its hash, which is also the topic that is rung when one is kept */
    Upgraded *upgraded;
    GString *in;
    size_t taken;
    bool is_at_rest;
    gint64 kept_us;
};

static void conduit_free(void *data)
{
    Conduit *conduit = data;
    g_clear_pointer(&conduit->upgraded, reply_upgraded_close);
    g_string_free(conduit->in, TRUE);
    g_free(conduit->lease);
    g_free(conduit);
}

int conduit_fd(const Conduit *conduit)
{
    return reply_upgraded_fd(conduit->upgraded);
}

Span conduit_rest(const Conduit *conduit)
{
    return span_skip(span_of_string(conduit->in), conduit->taken);
}

void conduit_release(Conduit *conduit)
{
    Server *server = conduit->server;
    if (!conduit->is_at_rest || conduit_rest(conduit).len > 0) {
        conduit_free(conduit);
        return;
    }
    g_autofree char *topic = g_strdup(conduit->lease);
    conduit->kept_us = g_get_monotonic_time();
    g_mutex_lock(&server->lock);
    g_queue_push_head(&server->conduits, conduit);
    g_mutex_unlock(&server->lock);
    bell_ring(server->bell, topic);
}

static void on_upgrade(void *data, Upgraded *upgraded, Span early)
{
    Conduit *conduit = data;
    conduit->upgraded = upgraded;
    conduit->is_at_rest = early.len == 0;
    conduit_release(conduit);
}

json_t *conduit_accept(Call *call, GError **error)
{
    if (g_strcmp0(call_header(call, "Upgrade"), FRAME_PROTOCOL) != 0)
        return refuse(error, 400,
                      "this takes Upgrade: " FRAME_PROTOCOL ", which a proxy must pass on");
    Conduit *conduit = g_new(Conduit, 1);
    *conduit = (Conduit){call->server, g_strdup(call->bearer_hash), .in = g_string_new(NULL)};
    call->stream = (Stream){.free = conduit_free, .data = conduit, .upgrade = on_upgrade};
    call_add_field(call, "Upgrade", FRAME_PROTOCOL);
    return json_object();
}

static int compare_lease(const void *conduit, const void *lease)
{
    return g_strcmp0(((const Conduit *)conduit)->lease, lease);
}

/* One at rest that has anything to read has ended. */
static Conduit *find(Server *server, const char *lease)
{
    for (;;) {
        g_mutex_lock(&server->lock);
        GList *link = g_queue_find_custom(&server->conduits, lease, compare_lease);
        Conduit *conduit = link ? link->data : NULL;
        if (link)
            g_queue_delete_link(&server->conduits, link);
        g_mutex_unlock(&server->lock);
        if (!conduit || poll(&(struct pollfd){conduit_fd(conduit), POLLIN}, 1, 0) == 0)
            return conduit;
        conduit_free(conduit);
    }
}

static bool summon(Call *call, const json_t *run)
{
    const json_t *now = queue_lock(call->db, json_get_string(run, "id"));
    bool is_same = json_member_is(now, "lease", json_get_string(run, "lease"));
    if (is_same) {
        db_rows(call->db, "INSERT INTO summons VALUES ($1, $2)", FIELD(run, "id"),
                TEXT(call->server->advertised));
        queue_poke(call->db, now);
    }
    return db_commit(call->db) && is_same;
}

Conduit *conduit_take(Call *call, const json_t *run, GError **error)
{
    const char *lease = json_get_string(run, "lease");
    g_autoptr(Listener) listener = bell_listen(call->server->bell, lease);
    gint64 began_us = g_get_monotonic_time();
    for (gint64 looks = 0, due = 0;
         looks < WAIT_LOOKS && !server_is_stopping(call->server) && !call_is_abandoned(call);
         looks = (g_get_monotonic_time() - began_us) / 1000 / LOOK_MS) {
        Conduit *conduit = find(call->server, lease);
        if (conduit)
            return conduit;
        if (looks >= due && !summon(call, run))
            break;
        due = looks >= due ? looks + SUMMONS_LOOKS : due;
        listener_wait(listener, LOOK_MS);
    }
    return refuse(error, 503,
                  "the thread's worker has made no connection for this; its log may say why");
}

bool conduit_send(Conduit *conduit, Span frames)
{
    conduit->is_at_rest = false;
    for (int silent = 0;
         frames.len > 0 && silent < SILENCE_LOOKS && !server_is_stopping(conduit->server);) {
        ssize_t len =
            send(conduit_fd(conduit), frames.data, frames.len, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (len < 0 && errno != EAGAIN)
            break;
        frames = span_skip(frames, (size_t)MAX(len, 0));
        silent = len > 0 || poll(&(struct pollfd){conduit_fd(conduit), POLLOUT}, 1, LOOK_MS)
                     ? 0
                     : silent + 1;
    }
    return frames.len == 0;
}

FrameKind conduit_next(Conduit *conduit, Span *payload)
{
    for (gint64 until_us = g_get_monotonic_time() + LOOK_MS * 1000L;;) {
        Span rest = conduit_rest(conduit);
        FrameKind kind = frame_take(&rest, payload);
        conduit->taken = conduit->in->len - rest.len;
        conduit->is_at_rest = kind == FRAME_END || kind == FRAME_FAILED;
        if (kind != FRAME_NONE || g_get_monotonic_time() > until_us ||
            poll(&(struct pollfd){conduit_fd(conduit), POLLIN}, 1, LOOK_MS) < 1)
            return kind;
        g_string_set_size(g_string_erase(conduit->in, 0, (gssize)conduit->taken),
                          rest.len + READ_BYTES);
        conduit->taken = 0;
        ssize_t len =
            recv(conduit_fd(conduit), conduit->in->str + rest.len, READ_BYTES, MSG_DONTWAIT);
        g_string_truncate(conduit->in, rest.len + (size_t)MAX(len, 0));
        if (len == 0 || (len < 0 && errno != EAGAIN)) {
            *payload = span_of("the connection to the thread has ended");
            return FRAME_FAILED;
        }
    }
}

void conduit_sweep(Server *server)
{
    GQueue old = G_QUEUE_INIT;
    g_mutex_lock(&server->lock);
    for (const Conduit *last;
         (last = g_queue_peek_tail(&server->conduits)) &&
         (server_is_stopping(server) || g_get_monotonic_time() - last->kept_us > KEPT_US);)
        g_queue_push_head(&old, g_queue_pop_tail(&server->conduits));
    g_mutex_unlock(&server->lock);
    g_queue_clear_full(&old, conduit_free);
}
