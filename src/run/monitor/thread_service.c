#include "run/monitor/thread_service.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/helper.h"
#include "sandbox/mounts/tmpfs_roots.h"
#include "state/credential_control.h"
#include "state/thread_connection.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

typedef struct {
    int fd;
    bool executes;
} Client;

struct ThreadService {
    Sandbox *sandbox;
    const GPtrArray *secrets;
    gint64 idle_us;
    gint64 used_us;
    int events;
    int listener; /* -1 once the thread is going to sleep */
    GPtrArray *clients;
    bool was_asked;
};

static void client_free(void *data)
{
    close(((Client *)data)->fd);
    g_free(data);
}

static bool watch(const ThreadService *service, int fd, Client *client)
{
    return epoll_ctl(service->events, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){EPOLLIN, {.ptr = client}}) == 0;
}

ThreadService *thread_service_new(const Scratch *scratch, Sandbox *sandbox,
                                  const GPtrArray *secrets, uint64_t idle_ms, GError **error)
{
    g_autoptr(ThreadService) service = g_new(ThreadService, 1);
    *service = (ThreadService){sandbox,
                               secrets,
                               (gint64)idle_ms * 1000,
                               g_get_monotonic_time(),
                               epoll_create1(EPOLL_CLOEXEC),
                               channel_open_socket(scratch->path, THREAD_SOCKET, true, error),
                               g_ptr_array_new_with_free_func(client_free)};
    return service->listener >= 0 && (watch(service, service->listener, NULL) ||
                                      fail_errno(error, "cannot watch a socket"))
               ? g_steal_pointer(&service)
               : NULL;
}

/* Signals this process. supervise() forwards the signal to the sandbox, and kills what is left
 * after a grace period. */
static void go_to_sleep(ThreadService *service)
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

/* Returns false if the connection is to be closed. A client that gets no answer tries again. */
static bool answer(ThreadService *service, Client *client)
{
    g_autoptr(json_t) message = channel_receive(client->fd, NULL, NULL);
    if (!message || service->listener < 0)
        return false;
    if (channel_message_is(message, thread_request_name(THREAD_REQUEST_SLEEP))) {
        service->was_asked = true;
        go_to_sleep(service);
        return false;
    }
    int session = -1;
    client->executes = channel_message_is(message, thread_request_name(THREAD_REQUEST_EXEC));
    if (!send_fd(client, "secrets", secret_list_to_fd(service->secrets, NULL)))
        return false;
    if (!client->executes)
        send_tmpfs_roots(client, sandbox_tmpfs(service->sandbox));
    return client->executes && sandbox_open_channel(service->sandbox, &session, NULL) &&
           send_fd(client, "session", session);
}

static void accept_client(ThreadService *service)
{
    AUTO_CLOSE int fd = control_accept(service->listener);
    g_autofree Client *client = g_new0(Client, 1);
    if (fd >= 0 && service->clients->len < THREAD_CLIENTS_MAX && watch(service, fd, client)) {
        client->fd = take_fd(&fd);
        g_ptr_array_add(service->clients, g_steal_pointer(&client));
    }
}

static void serve(void *data)
{
    ThreadService *service = data;
    gint64 now_us = g_get_monotonic_time();
    for (guint i = 0; i < service->clients->len; i++)
        if (((const Client *)service->clients->pdata[i])->executes)
            service->used_us = now_us;
    struct epoll_event event;
    if (epoll_wait(service->events, &event, 1, 0) != 1) {
        if (service->listener >= 0 && now_us - service->used_us >= service->idle_us)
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

Task thread_service_task(ThreadService *service)
{
    return (Task){service->events, serve, service};
}

bool thread_service_was_asked(const ThreadService *service)
{
    return service->was_asked;
}

void thread_service_free(ThreadService *service)
{
    g_ptr_array_unref(service->clients);
    close_fd(&service->listener);
    close_fd(&service->events);
    g_free(service);
}
