#include "edge/intercept/approval_requests.h"

#include "base/channel.h"
#include "base/secret.h"
#include "edge/decision_log.h"
#include "edge/protocol.h"

struct ApprovalRequests {
    Proxy *proxy;
    GQueue waiting; /* of ApprovalRequest */
    json_int_t serial;
};

static void on_message(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    ApprovalRequests *approvals = data;
    GError *error = NULL;
    g_autoptr(json_t) message = channel_receive(EDGE_FD_APPROVALS, NULL, &error);
    if (!message) {
        proxy_fail(approvals->proxy, error);
        return;
    }
    for (GList *link = approvals->waiting.head; link; link = link->next) {
        ApprovalRequest *request = link->data;
        if (request->serial != json_get_integer(message, "serial"))
            continue;
        g_queue_unlink(&approvals->waiting, link);
        link->data = NULL;
        request->decided(request->owner, json_is_true(json_object_get(message, "approved"))
                                               ? NULL
                                               : json_get_string(message, "why") ?: "the request was not approved");
        return;
    }
}

ApprovalRequests *approval_requests_new(Proxy *proxy)
{
    ApprovalRequests *approvals = g_new(ApprovalRequests, 1);
    *approvals = (ApprovalRequests){proxy};
    event_add(
        event_new(proxy->base, EDGE_FD_APPROVALS, EV_READ | EV_PERSIST, on_message, approvals),
        NULL);
    return approvals;
}

/* A person must be able to see all that they approve, so `what` is never cut. */
void approval_requests_ask(ApprovalRequests *approvals, ApprovalRequest *request, const char *kind,
                           const char *what, Span input)
{
    if (approvals->waiting.length == EDGE_QUESTIONS_MAX || strlen(what) > EDGE_SHOWN_BYTES_MAX) {
        request->decided(request->owner, "the request needs an approval, but too many approvals "
                                         "wait already, or its URL is too long to show");
        return;
    }
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)what, (gssize)strlen(what) + 1);
    g_checksum_update(sum, (const guchar *)input.data, (gssize)input.len);
    /* Secrets are hidden before the cut, which could split one. Encoded, one may be 3 times as
     * long. */
    g_autoptr(GString) start = g_string_new_len(
        input.data, (gssize)MIN(input.len, EDGE_SHOWN_BYTES_MAX + 3 * SECRET_BYTES_MAX));
    decision_log_hide(approvals->proxy->log, start);
    g_autofree char *shown =
        g_utf8_make_valid(start->str, (gssize)MIN(start->len, EDGE_SHOWN_BYTES_MAX));
    request->serial = ++approvals->serial;
    request->waiting.data = request;
    g_queue_push_tail_link(&approvals->waiting, &request->waiting);
    GError *error = NULL;
    if (!channel_send(EDGE_FD_APPROVALS,
                      json_pack("{s:s, s:I, s:s, s:o, s:s, s:I, s:s}", "type", "ask", "serial",
                                request->serial, "kind", kind, "what", json_text(what), "input",
                                shown, "bytes", (json_int_t)input.len, "digest",
                                g_checksum_get_string(sum)),
                      -1, &error))
        proxy_fail(approvals->proxy, error);
}

void approval_requests_withdraw(ApprovalRequests *approvals, ApprovalRequest *request)
{
    if (!g_steal_pointer(&request->waiting.data))
        return;
    g_queue_unlink(&approvals->waiting, &request->waiting);
    channel_send(EDGE_FD_APPROVALS,
                 json_pack("{s:s, s:I}", "type", "withdraw", "serial", request->serial), -1, NULL);
}
