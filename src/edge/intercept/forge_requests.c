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
    bool sent;             /* the clerk has the spool */
};

static void next_turn(ForgeRequests *errands)
{
    if (errands->current || errands->sent || g_queue_is_empty(&errands->waiting))
        return;
    if (ftruncate(EDGE_FD_SPOOL, 0) < 0 || lseek(EDGE_FD_SPOOL, 0, SEEK_SET) < 0) {
        GError *error = NULL;
        error_set_errno(&error, "cannot empty the door's spool");
        proxy_fail(errands->proxy, error);
        return;
    }
    errands->current = g_steal_pointer(&g_queue_pop_head_link(&errands->waiting)->data);
    errands->current->has_turn(errands->current->owner);
}

static bool take_message(ForgeRequests *errands, GError **error)
{
    g_autoptr(json_t) message = channel_receive(EDGE_FD_FORGE_MONITOR, NULL, error);
    if (!message)
        return fail_prefix(error, "the door's clerk: ");
    if (channel_message_is(message, "token")) {
        errands->on_token(errands->owner, message);
        return true;
    }
    lseek(EDGE_FD_SPOOL, 0, SEEK_SET);
    g_autoptr(GString) text = fd_read_all(EDGE_FD_SPOOL, EDGE_FORGE_REQUEST_BYTES_MAX, error);
    g_autoptr(json_t) answer = text ? json_parse(span_of_string(text), error) : NULL;
    if (!answer)
        return false;
    const ForgeRequest *errand = g_steal_pointer(&errands->current);
    errands->sent = false;
    if (errand)
        errand->answered(errand->owner, answer);
    next_turn(errands);
    return true;
}

static void on_message(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    ForgeRequests *errands = data;
    GError *error = NULL;
    if (!take_message(errands, &error))
        proxy_fail(errands->proxy, error);
}

ForgeRequests *forge_requests_new(Proxy *proxy, void (*on_token)(void *owner, json_t *message),
                                  void *owner)
{
    ForgeRequests *errands = g_new(ForgeRequests, 1);
    *errands = (ForgeRequests){proxy, on_token, owner};
    event_add(
        event_new(proxy->base, EDGE_FD_FORGE_MONITOR, EV_READ | EV_PERSIST, on_message, errands),
        NULL);
    return errands;
}

static void send_or_fail(const ForgeRequests *errands, json_t *message)
{
    GError *error = NULL;
    if (!channel_send(EDGE_FD_FORGE_MONITOR, message, -1, &error))
        proxy_fail(errands->proxy, error);
}

void forge_requests_ask_token(ForgeRequests *errands, bool rejected)
{
    send_or_fail(errands, json_pack("{s:s, s:b}", "type", "token", "rejected", rejected));
}

void forge_request_queue(ForgeRequests *errands, ForgeRequest *errand)
{
    errand->waiting.data = errand;
    g_queue_push_tail_link(&errands->waiting, &errand->waiting);
    next_turn(errands);
}

bool forge_request_spool(Span bytes, GError **error)
{
    return fd_write_all(EDGE_FD_SPOOL, bytes, error);
}

void forge_request_send(ForgeRequests *errands, json_t *message)
{
    errands->sent = true;
    send_or_fail(errands, message);
}

void forge_request_cancel(ForgeRequests *errands, ForgeRequest *errand)
{
    if (g_steal_pointer(&errand->waiting.data))
        g_queue_unlink(&errands->waiting, &errand->waiting);
    if (errands->current == errand) {
        errands->current = NULL;
        next_turn(errands);
    }
}
