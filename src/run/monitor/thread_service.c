#include "run/monitor/thread_service.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/helper.h"
#include "sandbox/mounts/tmpfs_roots.h"
#include "state/control.h"
#include "state/thread_line.h"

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

static bool watch(const ThreadService *host, int fd, Client *client)
{
    return epoll_ctl(host->events, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){EPOLLIN, {.ptr = client}}) == 0;
}

ThreadService *thread_service_new(const Scratch *scratch, Sandbox *sandbox,
                                  const GPtrArray *secrets, uint64_t idle_ms, GError **error)
{
    g_autoptr(ThreadService) host = g_new(ThreadService, 1);
    *host = (ThreadService){sandbox,
                            secrets,
                            (gint64)idle_ms * 1000,
                            g_get_monotonic_time(),
                            epoll_create1(EPOLL_CLOEXEC),
                            channel_open_socket(scratch->path, THREAD_SOCKET, true, error),
                            g_ptr_array_new_with_free_func(client_free)};
    return host->listener >= 0 &&
                   (watch(host, host->listener, NULL) || fail_errno(error, "cannot watch a socket"))
               ? g_steal_pointer(&host)
               : NULL;
}

/* The supervisor passes the signal on, and kills what is left after a while. */
static void go_to_sleep(ThreadService *host)
{
    epoll_ctl(host->events, EPOLL_CTL_DEL, host->listener, NULL);
    close_fd(&host->listener);
    kill(getpid(), SIGTERM);
}

static bool hand_over(const Client *client, const char *type, int given)
{
    AUTO_CLOSE int fd = given;
    return fd >= 0 && channel_send(client->fd, json_pack("{s:s}", "type", type), fd, NULL);
}

static void hand_over_tmpfs(const Client *client, const GArray *roots)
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

/* False if the connection is done with. One that is dropped unanswered tries again. */
static bool answer(ThreadService *host, Client *client)
{
    g_autoptr(json_t) message = channel_receive(client->fd, NULL, NULL);
    if (!message || host->listener < 0)
        return false;
    if (channel_message_is(message, "sleep")) {
        host->was_asked = true;
        go_to_sleep(host);
        return false;
    }
    int session = -1;
    client->executes = channel_message_is(message, "exec");
    if (!hand_over(client, "secrets", secret_list_to_fd(host->secrets, NULL)))
        return false;
    if (!client->executes)
        hand_over_tmpfs(client, sandbox_tmpfs(host->sandbox));
    return client->executes && sandbox_open_channel(host->sandbox, &session, NULL) &&
           hand_over(client, "session", session);
}

static void admit(ThreadService *host)
{
    AUTO_CLOSE int fd = control_accept(host->listener);
    g_autofree Client *client = g_new0(Client, 1);
    if (fd >= 0 && host->clients->len < THREAD_CLIENTS_MAX && watch(host, fd, client)) {
        client->fd = take_fd(&fd);
        g_ptr_array_add(host->clients, g_steal_pointer(&client));
    }
}

static void serve(void *data)
{
    ThreadService *host = data;
    gint64 now_us = g_get_monotonic_time();
    for (guint i = 0; i < host->clients->len; i++)
        if (((const Client *)host->clients->pdata[i])->executes)
            host->used_us = now_us;
    struct epoll_event event;
    if (epoll_wait(host->events, &event, 1, 0) != 1) {
        if (host->listener >= 0 && now_us - host->used_us >= host->idle_us)
            go_to_sleep(host);
    } else if (!event.data.ptr) {
        admit(host);
    } else if (!answer(host, event.data.ptr)) {
        /* A child of the clerk's may have a copy of the descriptor for a moment. */
        epoll_ctl(host->events, EPOLL_CTL_DEL, ((Client *)event.data.ptr)->fd, NULL);
        g_ptr_array_remove_fast(host->clients, event.data.ptr);
    }
}

Task thread_service_task(ThreadService *host)
{
    return (Task){host->events, serve, host};
}

bool thread_service_was_asked(const ThreadService *host)
{
    return host->was_asked;
}

void thread_service_free(ThreadService *host)
{
    g_ptr_array_unref(host->clients);
    close_fd(&host->listener);
    close_fd(&host->events);
    g_free(host);
}
