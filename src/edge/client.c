#include "edge/client.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/secret.h"
#include "base/spawn.h"
#include "edge/network_counts.h"
#include "edge/protocol.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>

enum {
    START_TIMEOUT_MS = 30 * 1000,
    STOP_TIMEOUT_MS = 5 * 1000,
    TURN_MS = 20,
};

struct Edge {
    pid_t pid;
    int channel;
    NetworkCounts *blocked;
    json_t *(*renew)(void *renewal, Edge *edge, const Meanwhile *meanwhile);
    void *renewal;
};

static const char *const passed_variables[] = {
    EDGE_ROOTS_FILE,
    EDGE_ROOTS_DIRS,
#ifdef POSTERN_SANITIZED
    "ASAN_OPTIONS",
#endif
    NULL,
};

/* Starts postern-edge with up to two arguments, which may be NULL. Fills in stdin, stdout, stderr
 * and the channel in `fds`; the caller has set the rest. *channel gets this process's end. */
static pid_t start_helper(const char *verb, const char *operand, int fds[EDGE_FD_COUNT],
                          int *channel, GError **error)
{
    g_autofree char *path = spawn_helper_path("postern-edge", error);
    AUTO_CLOSE int theirs = -1;
    if (!path || !channel_pair(channel, &theirs, error))
        return -1;
    fds[STDIN_FILENO] = fds[STDOUT_FILENO] = fds[STDERR_FILENO] = -1;
#ifdef POSTERN_SANITIZED
    fds[STDERR_FILENO] = STDERR_FILENO;
#endif
    fds[EDGE_FD_CHANNEL] = theirs;
    const char *argv[] = {path, verb, operand, NULL};
    g_auto(GStrv) env = NULL;
    for (const char *const *name = passed_variables; *name; name++)
        if (g_getenv(*name))
            env = g_environ_setenv(env, *name, g_getenv(*name), TRUE);
    return spawn_start(&(Spawn){.argv = argv,
                                .env = (const char *const *)env,
                                .fds = fds,
                                .fd_count = EDGE_FD_COUNT,
                                .own_group = true},
                       error);
}

/* Waits for a message of `type`, and drops those of other types. One pass of the loop counts as a
 * second at most, so that the time does not run out while this process is suspended. */
static json_t *await_message(int channel, const char *type, int timeout_ms,
                             const Meanwhile *meanwhile, GError **error)
{
    for (gint64 left_us = timeout_ms * 1000L; left_us > 0;) {
        gint64 began_us = g_get_monotonic_time();
        meanwhile_run(meanwhile);
        if (poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, TURN_MS) == 1) {
            g_autoptr(json_t) message = channel_receive(channel, NULL, error);
            if (!message || channel_message_is(message, type))
                return g_steal_pointer(&message);
        }
        left_us -= MIN(g_get_monotonic_time() - began_us, G_USEC_PER_SEC);
    }
    error_set(error,
              "the run's network proxy (postern-edge) gave no answer in %d seconds; the machine "
              "may be overloaded, so try again",
              timeout_ms / 1000);
    return NULL;
}

static bool await(int channel, const char *type, int timeout_ms, GError **error)
{
    g_autoptr(json_t) message = await_message(channel, type, timeout_ms, NULL, error);
    return message != NULL;
}

/* Starts the helper for one task, and returns its message of `type`. */
static json_t *run_task(const char *verb, const char *operand, const char *type, GError **error)
{
    int fds[EDGE_FD_COUNT];
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        fds[i] = -1;
    AUTO_CLOSE int channel = -1;
    pid_t pid = start_helper(verb, operand, fds, &channel, error);
    if (pid <= 0)
        return NULL;
    json_t *answer = await_message(channel, type, START_TIMEOUT_MS, NULL, error);
    kill(pid, SIGKILL);
    spawn_wait(pid);
    return answer;
}

static bool make_ca(const char *ca_dir, GError **error)
{
    g_autoptr(json_t) answer = run_task(EDGE_MAKE_CA, ca_dir, "done", error);
    return answer || fail_prefix(error, "cannot make the sandbox's certificate authority: ");
}

char **edge_name_servers(GError **error)
{
    g_autoptr(json_t) answer = run_task(EDGE_TRY_RESOLVER, NULL, "name_servers", error);
    return answer ? json_to_strv(json_object_get(answer, "addresses")) : NULL;
}

char *edge_ca_certificate(const char *ca_dir, GError **error)
{
    g_autofree char *path = g_build_filename(ca_dir, EDGE_CA_CERTIFICATE, NULL);
    if (access(path, F_OK) < 0 && !make_ca(ca_dir, error))
        return NULL;
    GString *pem = file_read(AT_FDCWD, path, EDGE_PEM_BYTES_MAX, error);
    return pem ? g_string_free(pem, FALSE) : NULL;
}

static int write_settings(const EdgeOptions *options, GError **error)
{
    json_t *cas = json_array();
    g_autoptr(json_t) settings =
        json_pack("{s:o, s:o, s:o}", "egress", egress_to_json(options->egress), "ca_dir",
                  json_text(options->ca_dir), "upstream_cas", cas);
    json_object_set_new(settings, "access", access_to_json(options->access));
    json_object_update_new(settings, json_pack("{s:o, s:O, s:b}", "asks",
                                               egress_to_json(options->asks), "mcp", options->mcp,
                                               "has_approvals", options->approvals_fd >= 0));
    json_object_set(settings, "agent", options->agent);
    json_object_set_new(settings, "takes_rules", json_boolean(options->takes_rules));
    json_object_set(settings, "usage", options->usage);
    for (const char *const *path = options->upstream_cas; path && *path; path++) {
        g_autoptr(GString) pem = file_read(AT_FDCWD, *path, EDGE_PEM_BYTES_MAX, error);
        if (!pem) {
            g_prefix_error(error, "upstream CA: ");
            return -1;
        }
        json_array_append_new(
            cas, json_pack("{s:o, s:o}", "path", json_text(*path), "pem", json_text(pem->str)));
    }
    g_autofree char *text = json_print(settings, false);
    return fd_from_bytes(span_of(text), error);
}

Edge *edge_start(const EdgeOptions *options, GError **error)
{
    g_autoptr(Edge) edge = g_new(Edge, 1);
    *edge = (Edge){.pid = -1,
                   .channel = -1,
                   .blocked = network_counts_new(),
                   .renew = options->renew,
                   .renewal = options->renewal};
    AUTO_CLOSE int settings_fd = write_settings(options, error);
    if (settings_fd < 0)
        return NULL;
    AUTO_CLOSE int secrets_fd = secret_list_to_fd(options->secrets, error);
    if (secrets_fd < 0)
        return NULL;
    const EdgeDoor *door = options->door ?: &(EdgeDoor){-1, -1, -1};
    int fds[EDGE_FD_COUNT] = {[EDGE_FD_SETTINGS] = settings_fd,
                              [EDGE_FD_SECRETS] = secrets_fd,
                              [EDGE_FD_LOG] = options->log_fd,
                              [EDGE_FD_FORGE_MONITOR] = door->monitor,
                              [EDGE_FD_SPOOL] = door->spool,
                              [EDGE_FD_BEARER] = door->bearer,
                              [EDGE_FD_APPROVALS] = options->approvals_fd,
                              [EDGE_FD_TALLY] = options->tally_fd};
    edge->pid = start_helper(NULL, NULL, fds, &edge->channel, error);
    return edge->pid > 0 ? g_steal_pointer(&edge) : NULL;
}

bool edge_add_listener(Edge *edge, unsigned index, int fd, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *message = json_pack("{s:s, s:i}", "type", "listener", "index", (int)index);
    if (channel_send(edge->channel, message, fd, &cause))
        return true;
    /* If the edge has exited, its last message on the channel gives the reason. */
    if ((cause->code == EPIPE || cause->code == ECONNRESET) && !edge_wait_ready(edge, error))
        return false;
    return fail(error, "cannot pass a listening socket to the edge: %s", cause->message);
}

bool edge_add_rules(Edge *edge, json_t *egress, GError **error)
{
    return channel_send(edge->channel, json_pack("{s:s, s:o}", "type", "rules", "egress", egress),
                        -1, error);
}

bool edge_wait_ready(Edge *edge, GError **error)
{
    return await(edge->channel, "ready", START_TIMEOUT_MS, error) ||
           fail_prefix(error, "the edge did not start: ");
}

int edge_fd(const Edge *edge)
{
    return edge->channel;
}

bool edge_read(Edge *edge, const Meanwhile *meanwhile, const json_t **blocked, GError **error)
{
    *blocked = NULL;
    g_autoptr(json_t) message = channel_receive(edge->channel, NULL, error);
    if (!message)
        return fail_prefix(error, "the edge stopped: ");
    if (channel_message_is(message, "renew") && edge->renewal)
        return channel_send(edge->channel, edge->renew(edge->renewal, edge, meanwhile), -1, error);
    json_t *entry = json_object_get(message, "entry");
    if (channel_message_is(message, "blocked") && json_get_string(entry, "reason"))
        *blocked = network_counts_add_json(edge->blocked, entry);
    return true;
}

json_t *edge_refresh(Edge *edge, const char *host, const char *path, const char *content_type,
                     const char *body, const Meanwhile *meanwhile, GError **error)
{
    json_t *message = json_pack("{s:s, s:s, s:s, s:s, s:s}", "type", "refresh", "content_type",
                                content_type, "host", host, "path", path, "body", body);
    if (!channel_send(edge->channel, message, -1, error))
        return NULL;
    return await_message(edge->channel, "refreshed", EDGE_REFRESH_SECONDS * 1000 + STOP_TIMEOUT_MS,
                         meanwhile, error);
}

void edge_finish(Edge *edge)
{
    if (channel_send(edge->channel, json_pack("{s:s}", "type", "stop"), -1, NULL))
        await(edge->channel, "done", STOP_TIMEOUT_MS, NULL);
    kill(edge->pid, SIGKILL);
}

void edge_free(Edge *edge)
{
    if (!edge)
        return;
    if (edge->pid > 0) {
        kill(edge->pid, SIGKILL);
        spawn_wait(edge->pid);
    }
    close_fd(&edge->channel);
    network_counts_free(edge->blocked);
    g_free(edge);
}
