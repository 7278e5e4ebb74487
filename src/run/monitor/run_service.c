#include "run/monitor/run_service.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/helper.h"
#include "sandbox/mounts/tmpfs_roots.h"
#include "state/credential_control.h"
#include "state/run_connection.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

typedef struct {
    int fd;
    bool executes;
} Client;

typedef struct {
    const char *type;
    RunHandler handle;
    void *data;
} Handler;

struct RunService {
    Sandbox *sandbox;
    const GPtrArray *secrets;
    gint64 idle_us; /* 0 unless the run is a thread */
    gint64 used_us;
    int events;
    int listener; /* -1 once the thread is going to sleep */
    GPtrArray *clients;
    GArray *handlers;
    bool was_asked;
};

static void client_free(void *data)
{
    close(((Client *)data)->fd);
    g_free(data);
}

static bool watch(const RunService *service, int fd, Client *client)
{
    return epoll_ctl(service->events, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){EPOLLIN, {.ptr = client}}) == 0;
}

RunService *run_service_new(const Scratch *scratch, Sandbox *sandbox, const GPtrArray *secrets,
                            uint64_t idle_ms, GError **error)
{
    g_autoptr(RunService) service = g_new(RunService, 1);
    *service = (RunService){sandbox,
                            secrets,
                            (gint64)idle_ms * 1000,
                            g_get_monotonic_time(),
                            epoll_create1(EPOLL_CLOEXEC),
                            channel_open_socket(scratch->path, RUN_SOCKET, true, error),
                            g_ptr_array_new_with_free_func(client_free),
                            g_array_new(FALSE, FALSE, sizeof(Handler))};
    return service->listener >= 0 && (watch(service, service->listener, NULL) ||
                                      fail_errno(error, "cannot watch a socket"))
               ? g_steal_pointer(&service)
               : NULL;
}

void run_service_on(RunService *service, const char *type, RunHandler handler, void *data)
{
    g_array_append_vals(service->handlers, &(Handler){type, handler, data}, 1);
}

/* Signals this process. supervise() forwards the signal to the sandbox, and kills what is left
 * after a grace period. */
static void go_to_sleep(RunService *service)
{
    epoll_ctl(service->events, EPOLL_CTL_DEL, service->listener, NULL);
    close_fd(&service->listener);
    kill(getpid(), SIGTERM);
}

static bool send_fd(const Client *client, const char *type, int given)
{
    AUTO_CLOSE int fd = given;
    return fd >= 0 && channel_send(client->fd, json_pack("{s:s}", "type", type), fd, NULL);
}

static void send_tmpfs_roots(const Client *client, const GArray *roots)
{
    for (guint i = 0; roots && i < roots->len; i++) {
        const TmpfsRoot *root = &g_array_index(roots, TmpfsRoot, i);
        channel_send(
            client->fd,
            json_pack("{s:s, s:o}", "type", "tmpfs", "path", helper_encode_path(root->path)),
            root->fd, NULL);
    }
    shutdown(client->fd, SHUT_WR);
}

static bool send_session(const RunService *service, const Client *client)
{
    int session = -1;
    return sandbox_open_channel(service->sandbox, &session, NULL) &&
           send_fd(client, "session", session);
}

static void call_handler(const RunService *service, const Client *client, const json_t *request)
{
    g_autoptr(GError) error = NULL;
    const Handler *handler = NULL;
    for (guint i = 0; i < service->handlers->len; i++)
        if (channel_message_is(request, g_array_index(service->handlers, Handler, i).type))
            handler = &g_array_index(service->handlers, Handler, i);
    if (!handler)
        error_set(&error, "this kind of run takes no such request");
    json_t *answer = handler ? handler->handle(handler->data, request, &error) : NULL;
    if (answer)
        channel_send(client->fd, answer, -1, NULL);
    else
        channel_send_error(client->fd, error);
}

/* Returns false if the connection is to be closed. A client that gets no answer tries again. */
static bool answer(RunService *service, Client *client)
{
    g_autoptr(json_t) message = channel_receive(client->fd, NULL, NULL);
    if (!message || service->listener < 0)
        return false;
    bool is_thread = service->idle_us > 0;
    if (is_thread && channel_message_is(message, run_request_name(RUN_REQUEST_SLEEP))) {
        service->was_asked = true;
        go_to_sleep(service);
        return false;
    }
    bool syncs = channel_message_is(message, run_request_name(RUN_REQUEST_SYNC));
    client->executes = is_thread && channel_message_is(message, run_request_name(RUN_REQUEST_EXEC));
    if (!syncs && !client->executes &&
        !channel_message_is(message, run_request_name(RUN_REQUEST_FILES))) {
        call_handler(service, client, message);
        return false;
    }
    if (!send_fd(client, "secrets", secret_list_to_fd(service->secrets, NULL)))
        return false;
    if (client->executes)
        return send_session(service, client);
    if (!syncs)
        send_tmpfs_roots(client, sandbox_tmpfs(service->sandbox));
    else if (send_session(service, client))
        send_fd(client, "tree", fcntl(sandbox_work_tree(service->sandbox), F_DUPFD_CLOEXEC, 0));
    return false;
}

static void accept_client(RunService *service)
{
    AUTO_CLOSE int fd = control_accept(service->listener);
    g_autofree Client *client = g_new0(Client, 1);
    if (fd >= 0 && service->clients->len < RUN_CLIENTS_MAX && watch(service, fd, client)) {
        client->fd = take_fd(&fd);
        g_ptr_array_add(service->clients, g_steal_pointer(&client));
    }
}

static void serve(void *data)
{
    RunService *service = data;
    gint64 now_us = g_get_monotonic_time();
    for (guint i = 0; i < service->clients->len; i++)
        if (((const Client *)service->clients->pdata[i])->executes)
            service->used_us = now_us;
    struct epoll_event event;
    if (epoll_wait(service->events, &event, 1, 0) != 1) {
        if (service->listener >= 0 && service->idle_us > 0 &&
            now_us - service->used_us >= service->idle_us)
            go_to_sleep(service);
    } else if (!event.data.ptr) {
        accept_client(service);
    } else if (!answer(service, event.data.ptr)) {
        /* Closing is not enough: a child of the forge monitor may briefly have a copy of the
         * descriptor. */
        epoll_ctl(service->events, EPOLL_CTL_DEL, ((Client *)event.data.ptr)->fd, NULL);
        g_ptr_array_remove_fast(service->clients, event.data.ptr);
    }
}

Task run_service_task(RunService *service)
{
    return (Task){service->events, serve, service};
}

bool run_service_was_asked(const RunService *service)
{
    return service->was_asked;
}

void run_service_free(RunService *service)
{
    g_ptr_array_unref(service->clients);
    g_array_unref(service->handlers);
    close_fd(&service->listener);
    close_fd(&service->events);
    g_free(service);
}
