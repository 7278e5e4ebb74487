#include "run/monitor/approval_service.h"

#include "base/channel.h"
#include "base/fd.h"

#include <poll.h>

typedef struct {
    json_int_t serial;
    Approval *approval;
} Waiting;

struct ApprovalService {
    const Approvals *approvals;
    int channel;
    int theirs;
    GArray *waiting;
};

static void waiting_clear(void *data)
{
    approval_free(((Waiting *)data)->approval);
}

ApprovalService *approval_service_new(const Approvals *approvals, GError **error)
{
    ApprovalService *desk = g_new(ApprovalService, 1);
    *desk = (ApprovalService){approvals, -1, -1, g_array_new(FALSE, FALSE, sizeof(Waiting))};
    g_array_set_clear_func(desk->waiting, waiting_clear);
    if (channel_pair(&desk->channel, &desk->theirs, error))
        return desk;
    approval_service_free(desk);
    return NULL;
}

int approval_service_edge_fd(const ApprovalService *desk)
{
    return desk->theirs;
}

static void answer(const ApprovalService *desk, json_int_t serial, const GError *denial)
{
    channel_send(desk->channel,
                 json_pack("{s:s, s:I, s:b, s:o*}", "type", "decided", "serial", serial, "approved",
                           !denial, "why", denial ? json_text(denial->message) : NULL),
                 -1, NULL);
}

static void take_message(ApprovalService *desk)
{
    g_autoptr(json_t) message = channel_receive(desk->channel, NULL, NULL);
    Waiting asked = {json_get_integer(message, "serial")};
    for (guint i = desk->waiting->len; i-- > 0;)
        if (g_array_index(desk->waiting, Waiting, i).serial == asked.serial)
            g_array_remove_index(desk->waiting, i);
    if (!channel_message_is(message, "ask"))
        return;
    g_autoptr(GError) error = NULL;
    if ((asked.approval = approval_open(desk->approvals, message, &error)))
        g_array_append_val(desk->waiting, asked);
    else
        answer(desk, asked.serial, error);
}

static void serve(void *data)
{
    ApprovalService *desk = data;
    if (poll(&(struct pollfd){desk->channel, POLLIN}, 1, 0) == 1)
        take_message(desk);
    for (guint i = desk->waiting->len; i-- > 0;) {
        const Waiting *each = &g_array_index(desk->waiting, Waiting, i);
        g_autoptr(GError) denial = NULL;
        if (approval_is_decided(each->approval, &denial)) {
            answer(desk, each->serial, denial);
            g_array_remove_index(desk->waiting, i);
        }
    }
}

Task approval_service_task(ApprovalService *desk)
{
    return (Task){desk->channel, serve, desk};
}

void approval_service_free(ApprovalService *desk)
{
    if (!desk)
        return;
    g_array_unref(desk->waiting);
    close_fd(&desk->channel);
    close_fd(&desk->theirs);
    g_free(desk);
}
