#include "run/monitor/approval_service.h"

#include "base/channel.h"
#include "base/fd.h"

#include <poll.h>

typedef struct {
    json_int_t serial;
    Approval *approval;
} PendingApproval;

struct ApprovalService {
    const Approvals *approvals;
    int channel;
    int edge_end;
    GArray *waiting;
};

static void pending_clear(void *data)
{
    approval_free(((PendingApproval *)data)->approval);
}

ApprovalService *approval_service_new(const Approvals *approvals, GError **error)
{
    ApprovalService *service = g_new(ApprovalService, 1);
    *service =
        (ApprovalService){approvals, -1, -1, g_array_new(FALSE, FALSE, sizeof(PendingApproval))};
    g_array_set_clear_func(service->waiting, pending_clear);
    if (channel_pair(&service->channel, &service->edge_end, error))
        return service;
    approval_service_free(service);
    return NULL;
}

int approval_service_edge_fd(const ApprovalService *service)
{
    return service->edge_end;
}

static void answer(const ApprovalService *service, json_int_t serial, const GError *denial)
{
    channel_send(service->channel,
                 json_pack("{s:s, s:I, s:b, s:o*}", "type", "decided", "serial", serial, "approved",
                           !denial, "why", denial ? json_text(denial->message) : NULL),
                 -1, NULL);
}

/* Any message drops the pending question with its serial, which is all that "withdraw" needs. */
static void take_message(ApprovalService *service)
{
    g_autoptr(json_t) message = channel_receive(service->channel, NULL, NULL);
    PendingApproval asked = {json_get_integer(message, "serial")};
    for (guint i = service->waiting->len; i-- > 0;)
        if (g_array_index(service->waiting, PendingApproval, i).serial == asked.serial)
            g_array_remove_index(service->waiting, i);
    if (!channel_message_is(message, "ask"))
        return;
    g_autoptr(GError) error = NULL;
    if ((asked.approval = approval_open(service->approvals, message, &error)))
        g_array_append_val(service->waiting, asked);
    else
        answer(service, asked.serial, error);
}

static void serve(void *data)
{
    ApprovalService *service = data;
    if (poll(&(struct pollfd){service->channel, POLLIN}, 1, 0) == 1)
        take_message(service);
    for (guint i = service->waiting->len; i-- > 0;) {
        const PendingApproval *each = &g_array_index(service->waiting, PendingApproval, i);
        g_autoptr(GError) denial = NULL;
        if (approval_is_decided(each->approval, &denial)) {
            answer(service, each->serial, denial);
            g_array_remove_index(service->waiting, i);
        }
    }
}

Task approval_service_task(ApprovalService *service)
{
    return (Task){service->channel, serve, service};
}

void approval_service_free(ApprovalService *service)
{
    if (!service)
        return;
    g_array_unref(service->waiting);
    close_fd(&service->channel);
    close_fd(&service->edge_end);
    g_free(service);
}
