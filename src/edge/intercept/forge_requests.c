#include "edge/intercept/forge_requests.h"

#include "base/channel.h"
#include "base/fd.h"
#include "edge/protocol.h"

struct ForgeRequests {
    Proxy *proxy;
    void (*on_token)(void *owner, json_t *message);
    void *owner;
    GQueue waiting;        /* of ForgeRequest */
    ForgeRequest *current; /* whose turn it is, unless it was cancelled */
    bool sent;             /* the forge monitor is using the spool */
};

static void next_turn(ForgeRequests *queue)
{
    if (queue->current || queue->sent || g_queue_is_empty(&queue->waiting))
        return;
    if (ftruncate(EDGE_FD_SPOOL, 0) < 0 || lseek(EDGE_FD_SPOOL, 0, SEEK_SET) < 0) {
        GError *error = NULL;
        error_set_errno(&error, "cannot empty the temporary file for git and gh requests");
        proxy_fail(queue->proxy, error);
        return;
    }
    queue->current = g_steal_pointer(&g_queue_pop_head_link(&queue->waiting)->data);
    queue->current->has_turn(queue->current->owner);
}

static bool take_message(ForgeRequests *queue, GError **error)
{
    g_autoptr(json_t) message = channel_receive(EDGE_FD_FORGE_MONITOR, NULL, error);
    if (!message)
        return fail_prefix(error, "cannot read the supervisor's answer to a git or gh request: ");
    if (channel_message_is(message, "token")) {
        queue->on_token(queue->owner, message);
        return true;
    }
    lseek(EDGE_FD_SPOOL, 0, SEEK_SET);
    g_autoptr(GString) text = fd_read_all(EDGE_FD_SPOOL, EDGE_FORGE_REQUEST_BYTES_MAX, error);
    g_autoptr(json_t) answer = text ? json_parse(span_of_string(text), error) : NULL;
    if (!answer)
        return false;
    const ForgeRequest *request = g_steal_pointer(&queue->current);
    queue->sent = false;
    if (request)
        request->answered(request->owner, answer);
    next_turn(queue);
    return true;
}

static void on_message(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    ForgeRequests *queue = data;
    GError *error = NULL;
    if (!take_message(queue, &error))
        proxy_fail(queue->proxy, error);
}

ForgeRequests *forge_requests_new(Proxy *proxy, void (*on_token)(void *owner, json_t *message),
                                  void *owner)
{
    ForgeRequests *queue = g_new(ForgeRequests, 1);
    *queue = (ForgeRequests){proxy, on_token, owner};
    event_add(
        event_new(proxy->base, EDGE_FD_FORGE_MONITOR, EV_READ | EV_PERSIST, on_message, queue),
        NULL);
    return queue;
}

static void send_or_fail(const ForgeRequests *queue, json_t *message)
{
    GError *error = NULL;
    if (!channel_send(EDGE_FD_FORGE_MONITOR, message, -1, &error))
        proxy_fail(queue->proxy, error);
}

void forge_requests_ask_token(ForgeRequests *queue, bool rejected)
{
    send_or_fail(queue, json_pack("{s:s, s:b}", "type", "token", "rejected", rejected));
}

void forge_request_queue(ForgeRequests *queue, ForgeRequest *request)
{
    request->waiting.data = request;
    g_queue_push_tail_link(&queue->waiting, &request->waiting);
    next_turn(queue);
}

bool forge_request_spool(Span bytes, GError **error)
{
    return fd_write_all(EDGE_FD_SPOOL, bytes, error);
}

void forge_request_send(ForgeRequests *queue, json_t *message)
{
    queue->sent = true;
    send_or_fail(queue, message);
}

void forge_request_cancel(ForgeRequests *queue, ForgeRequest *request)
{
    if (g_steal_pointer(&request->waiting.data))
        g_queue_unlink(&queue->waiting, &request->waiting);
    if (queue->current == request) {
        queue->current = NULL;
        next_turn(queue);
    }
}
