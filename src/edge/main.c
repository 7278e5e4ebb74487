/* postern-edge: the process that carries all of one run's network traffic, and enforces the run's
 * network policy. The supervisor starts it (client.h) and talks to it as protocol.h describes. This
 * file starts the proxy (proxy.h), and handles the supervisor's messages. */
#include "base/channel.h"
#include "base/fd.h"
#include "edge/agent/agent_traffic.h"
#include "edge/agent/token_request.h"
#include "edge/back/dial.h"
#include "edge/back/resolver.h"
#include "edge/confine.h"
#include "edge/decision_log.h"
#include "edge/front/listeners.h"
#include "edge/protocol.h"
#include "edge/proxy_setup.h"
#include "edge/transport/tls.h"

#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

enum {
    DESCRIPTORS_WANTED = 4 * CONNECTIONS_MAX,
    HEAP_SLACK_BYTES = 4 * 1024 * 1024,
};

typedef struct {
    Proxy proxy;
    Listeners *listeners;
} EdgeProcess;

static bool send_type(const char *type, GError **error)
{
    return channel_send(EDGE_FD_CHANNEL, json_pack("{s:s}", "type", type), -1, error);
}

static bool add_rules(EdgeProcess *edge, const json_t *message, GError **error)
{
    if (!egress_add_json(edge->proxy.egress, json_object_get(message, "egress"), error))
        return false;
    listeners_plan_again(edge->listeners);
    return true;
}

static bool handle_message(EdgeProcess *edge, GError **error)
{
    AUTO_CLOSE int fd = -1;
    g_autoptr(json_t) message = channel_receive(EDGE_FD_CHANNEL, &fd, error);
    int index = 0;
    if (!message)
        return false;
    if (channel_message_is(message, "stop"))
        return event_base_loopbreak(edge->proxy.base) == 0;
    if (channel_message_is(message, "refresh"))
        return token_request_start(&edge->proxy, message, error);
    if (channel_message_is(message, "token"))
        return agent_traffic_take_token(edge->proxy.agent, message, error);
    if (channel_message_is(message, "rules"))
        return add_rules(edge, message, error);
    if (!channel_message_is(message, "listener"))
        return fail_internal(error, "the supervisor sent an unknown message");
    return json_take(message, error, "{s:i}", "index", &index) &&
           listeners_add(edge->listeners, (unsigned)index, take_fd(&fd), error);
}

/* Takes every message that waits, so that a new rule holds for a request that was made after it. */
static void on_message(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    EdgeProcess *edge = data;
    GError *error = NULL;
    while (handle_message(edge, &error) && !event_base_got_break(edge->proxy.base) &&
           poll(&(struct pollfd){EDGE_FD_CHANNEL, POLLIN}, 1, 0) == 1)
        continue;
    if (error)
        proxy_fail(&edge->proxy, error);
}

static void tune_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MIN(files.rlim_max, DESCRIPTORS_WANTED);
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Keeps freed memory, or each connection's buffers would cost system calls. */
    mallopt(M_TRIM_THRESHOLD, HEAP_SLACK_BYTES);
    mallopt(M_MMAP_THRESHOLD, HEAP_SLACK_BYTES);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

static bool listen_to_supervisor(EdgeProcess *edge, GError **error)
{
    struct event *message =
        event_new(edge->proxy.base, EDGE_FD_CHANNEL, EV_READ | EV_PERSIST, on_message, edge);
    return event_add(message, NULL) == 0 ||
           fail_errno(error, "cannot watch for the supervisor's messages");
}

static bool start(EdgeProcess *edge, GError **error)
{
    Proxy *proxy = &edge->proxy;
    g_autoptr(GString) text = fd_read_all(EDGE_FD_SETTINGS, EDGE_SETTINGS_BYTES_MAX, error);
    g_autoptr(json_t) settings = text ? json_parse(span_of_string(text), error) : NULL;
    GPtrArray *secrets = settings ? secret_list_from_fd(EDGE_FD_SECRETS, error) : NULL;
    close(EDGE_FD_SECRETS);
    tune_process();
    if (!secrets || !proxy_open(proxy, settings, error) || !listen_to_supervisor(edge, error) ||
        !confine_process(error) || !proxy_configure(proxy, settings, secrets, error))
        return false;
    edge->listeners = listeners_new(proxy);
    return true;
}

static bool serve(GError **error)
{
    EdgeProcess edge = {0};
    if (!start(&edge, error) || !send_type("ready", error))
        return false;
    if (event_base_dispatch(edge.proxy.base) < 0)
        return fail_errno(error, "the event loop failed");
    dial_abandon_all(&edge.proxy);
    decision_log_finish(edge.proxy.log);
    if (edge.proxy.fatal) {
        g_propagate_error(error, edge.proxy.fatal);
        return false;
    }
    confine_check_leaks();
    return true;
}

static bool report_name_servers(GError **error)
{
    static Proxy proxy;
    if (!proxy_open_loop(&proxy, error) || !confine_process(error))
        return false;
    g_auto(GStrv) addresses = resolver_servers(proxy.resolver, error);
    return addresses && channel_send(EDGE_FD_CHANNEL,
                                     json_pack("{s:s, s:o}", "type", "name_servers", "addresses",
                                               json_from_strv((const char *const *)addresses)),
                                     -1, error);
}

int main(int argc, char **argv)
{
    bool makes_ca = argc == 3 && g_str_equal(argv[1], EDGE_MAKE_CA);
    bool tries_resolver = argc == 2 && g_str_equal(argv[1], EDGE_TRY_RESOLVER);
    int type = 0;
    if ((argc != 1 && !makes_ca && !tries_resolver) ||
        getsockopt(EDGE_FD_CHANNEL, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) < 0) {
        (void)fputs("postern-edge is a part of postern, and is not run by hand\n", stderr);
        return 2;
    }
    GError *error = NULL;
    tls_init_library();
    bool done = confine_memory(&error) &&
                (makes_ca         ? ca_create(argv[2], &error)
                 : tries_resolver ? report_name_servers(&error)
                                  : serve(&error)) &&
                send_type("done", &error);
    if (!done)
        channel_send_error(EDGE_FD_CHANNEL, error);
    /* The kernel closes the connections: freeing them would keep the supervisor waiting. */
    _exit(done ? 0 : 1);
}
