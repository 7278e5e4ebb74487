#include "run/monitor/forge_monitor.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/git.h"
#include "credentials/read_token.h"
#include "edge/protocol.h"
#include "policy/config/project.h"
#include "run/monitor/door_push.h"
#include "run/monitor/github/api_writes.h"
#include "run/plan/run_policy.h"
#include "state/credential_control.h"
#include "state/ledger.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

enum {
    PROJECT_CHECK_MS = 250
};

struct ForgeMonitor {
    ForgeMonitorOptions options;
    const Scratch *scratch;
    Access *access; /* a copy, since a project's repositories may change */
    Forge forge;
    char **asked; /* the writes that need an approval: the setting ask.forge */
    int ended;    /* an eventfd that tells the monitor's thread to end */
    ReadToken token;
    DoorPushes *pushes;
    EdgeDoor door; /* the edge's descriptors; the monitor uses the spool and bearer too */
    int channel;   /* to the edge */
    int control;   /* listens for `postern credential` */
    struct timespec config_changed;
    pthread_t thread;
    bool started;
};

static void notice(const ForgeMonitor *monitor, const char *text)
{
    observer_say(monitor->options.observer, NOTICE_INFO, "%s", text);
}

static bool check_bearer(void *data, GError **error)
{
    const ForgeMonitor *monitor = data;
    return !control_is_revoked(monitor->options.state, monitor->scratch->id) ||
           door_refuse(error, "bearer", "this run's access to the forge has been revoked");
}

static bool revoke_retired(ForgeMonitor *monitor, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (read_token_revoke_retired(&monitor->token, &monitor->forge, &cause))
        return true;
    notice(monitor, cause->message);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Sends the edge the read token, or the reason why there is none, whether or not the edge has
 * asked. With `renew`, gets a new token first. */
static bool send_token(ForgeMonitor *monitor, bool renew, GError **error)
{
    g_autoptr(GError) revoked = NULL;
    if (!check_bearer(monitor, &revoked))
        read_token_end(&monitor->token, revoked->message);
    else if (renew)
        read_token_renew(&monitor->token, &monitor->forge, monitor->access->remotes);
    channel_send(monitor->channel, read_token_message(&monitor->token, monitor->access->remotes),
                 -1, NULL);
    return revoke_retired(monitor, error);
}

/* Updates the run's repositories if the config file has changed. A file that cannot be read may be
 * half saved, so the repositories then stay as they were. */
static void follow_project(ForgeMonitor *monitor)
{
    g_autofree char *path = operator_config_path(monitor->options.config_path);
    struct stat info = {0};
    (void)stat(path, &info);
    if (memcmp(&info.st_ctim, &monitor->config_changed, sizeof info.st_ctim) == 0)
        return;
    monitor->config_changed = info.st_ctim;
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = operator_config_load(path, NULL, &error);
    g_autoptr(GPtrArray) remotes =
        config ? project_find(config, monitor->options.project, monitor->access->github_host, NULL)
                     ?: remote_list_new()
               : NULL;
    if (!remotes) {
        notice(monitor, error->message);
        return;
    }
    g_autoptr(json_t) before = access_remotes_to_json(monitor->access->remotes);
    g_autoptr(json_t) after = access_remotes_to_json(remotes);
    if (json_equal(before, after))
        return;
    g_ptr_array_unref(monitor->access->remotes);
    monitor->access->remotes = g_steal_pointer(&remotes);
    send_token(monitor, true, NULL);
}

static json_t *run_api_request(ForgeMonitor *monitor, const json_t *message, GError **error)
{
    lseek(monitor->door.spool, 0, SEEK_SET);
    g_autoptr(GString) text = fd_read_all(monitor->door.spool, EDGE_FORGE_REQUEST_BYTES_MAX, error);
    g_autoptr(json_t) request = text ? json_parse(span_of_string(text), error) : NULL;
    if (!request)
        return NULL;
    if (read_token_is_stale(&monitor->token))
        send_token(monitor, true, NULL);
    if (!monitor->token.grant || !monitor->access->api) {
        door_set_refusal(error, "no_credential", "%s",
                         monitor->token.problem ?: "this run has no access to the forge's API");
        return NULL;
    }
    ApiContext context = {monitor->options.state,
                          monitor->scratch->id,
                          monitor->access,
                          &monitor->forge,
                          monitor->token.grant,
                          monitor->options.policy->secrets,
                          monitor->options.approvals,
                          monitor->asked};
    if (channel_message_is(message, "write"))
        return api_write(&context, request, error);
    return api_check_nodes(&context, json_object_get(request, "nodes"), error) ? json_object()
                                                                               : NULL;
}

static json_t *run_request(ForgeMonitor *monitor, const json_t *message, GError **error)
{
    AUTO_CLOSE int lock = check_bearer(monitor, error)
                              ? ledger_lock(monitor->options.state, monitor->scratch->id, error)
                              : -1;
    if (lock < 0)
        return NULL;
    if (channel_message_is(message, "refs") || channel_message_is(message, "push"))
        return door_pushes_serve(monitor->pushes, message, monitor->door.spool, error);
    return run_api_request(monitor, message, error);
}

static bool serve_edge(ForgeMonitor *monitor)
{
    g_autoptr(json_t) message = channel_receive(monitor->channel, NULL, NULL);
    if (!message)
        return false;
    if (channel_message_is(message, "token")) {
        send_token(monitor,
                   read_token_is_stale(&monitor->token) ||
                       json_is_true(json_object_get(message, "rejected")),
                   NULL);
        return true;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) answer = run_request(monitor, message, &error) ?: json_object();
    if (error)
        json_object_update_new(answer, json_pack("{s:o, s:b}", "problem", json_text(error->message),
                                                 "refused", error->domain == DOOR_REFUSAL));
    g_autofree char *text = json_print(answer, false);
    int spool = monitor->door.spool;
    return ftruncate(spool, 0) == 0 && lseek(spool, 0, SEEK_SET) == 0 &&
           fd_write_all(spool, span_of(text), NULL) &&
           channel_send(monitor->channel, json_pack("{s:s}", "type", "answer"), -1, NULL);
}

/* Serves `postern credential`. Rotating and revoking both replace the token; a run whose bearer is
 * revoked gets no new one. */
static void serve_control(ForgeMonitor *monitor)
{
    AUTO_CLOSE int peer = control_accept(monitor->control);
    g_autoptr(GError) error = NULL;
    if (peer < 0)
        return;
    if (send_token(monitor, true, &error) && !monitor->token.grant && check_bearer(monitor, NULL))
        error_set(&error, "%s", monitor->token.problem);
    if (error)
        channel_send_error(peer, error);
    else
        channel_send(peer,
                     json_pack("{s:s, s:O*}", "type", "done", "kind",
                               json_object_get(monitor->token.grant, "kind")),
                     -1, NULL);
}

/* If this thread ends early it closes the channel, which ends the edge, and with it the run. */
static void *serve_until_ended(void *data)
{
    ForgeMonitor *monitor = data;
    for (bool going = true; going;) {
        struct pollfd events[] = {
            {monitor->ended, POLLIN}, {monitor->control, POLLIN}, {monitor->channel, POLLIN}};
        poll(events, G_N_ELEMENTS(events), monitor->options.project ? PROJECT_CHECK_MS : -1);
        if (events[0].revents)
            break;
        if (monitor->options.project)
            follow_project(monitor);
        if (events[1].revents)
            serve_control(monitor);
        else if (events[2].revents)
            going = serve_edge(monitor);
    }
    close_fd(&monitor->channel);
    return NULL;
}

ForgeMonitor *forge_monitor_new(const ForgeMonitorOptions *options, GError **error)
{
    const Scratch *scratch = ((const Part *)options->parts->pdata[0])->scratch;
    g_autoptr(json_t) access = access_to_json(options->policy->access);
    ForgeMonitor *monitor = g_new(ForgeMonitor, 1);
    *monitor = (ForgeMonitor){.options = *options,
                              .scratch = scratch,
                              .access = access_from_json(access, NULL),
                              .forge = {json_deep_copy(options->forge_settings), scratch->path, -1},
                              .asked = config_texts(options->policy->config, KEY_ASK_FORGE),
                              .ended = eventfd(0, EFD_CLOEXEC),
                              .door = {-1, -1, -1},
                              .channel = -1,
                              .control = -1};
    monitor->pushes = door_pushes_new(
        &(PublisherOptions){.state = options->state,
                            .forge = &monitor->forge,
                            .secrets = options->policy->secrets,
                            .approvals = options->approvals,
                            .asks = g_strv_contains((const char *const *)monitor->asked, "push"),
                            .is_allowed = check_bearer,
                            .data = monitor},
        monitor->access, options->parts);
    if ((monitor->ended >= 0 || fail_errno(error, "cannot make an eventfd")) &&
        (monitor->forge.stop_fd = control_watch_bearer(scratch, error)) >= 0 &&
        channel_pair(&monitor->channel, &monitor->door.monitor, error) &&
        (monitor->door.spool = file_open_nameless(scratch->path, error)) >= 0 &&
        (monitor->door.bearer = control_store_bearer_hash(
             scratch, options->policy->access->bearer_hash, error)) >= 0 &&
        (monitor->control = control_listen(scratch, error)) >= 0 &&
        (!control_is_revoked_permanently(options->state, scratch->id) ||
         control_revoke_bearer(options->state, scratch->id, error)))
        return monitor;
    forge_monitor_free(monitor);
    return NULL;
}

const EdgeDoor *forge_monitor_door(const ForgeMonitor *monitor)
{
    return &monitor->door;
}

bool forge_monitor_start(ForgeMonitor *monitor, GError **error)
{
    close_fd(&monitor->door.monitor);
    /* The new thread blocks every signal, because the supervisor reads them from a signalfd. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&monitor->thread, NULL, serve_until_ended, monitor);
    monitor->started =
        errno == 0 ||
        fail_errno(error, "cannot start a thread to serve the run's pushes and API requests");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return monitor->started;
}

void forge_monitor_free(ForgeMonitor *monitor)
{
    if (!monitor)
        return;
    control_revoke_bearer(monitor->options.state, monitor->scratch->id, NULL);
    if (monitor->started) {
        eventfd_write(monitor->ended, 1);
        pthread_join(monitor->thread, NULL);
    }
    read_token_end(&monitor->token, NULL);
    revoke_retired(monitor, NULL);
    read_token_clear(&monitor->token);
    door_pushes_free(monitor->pushes);
    int *fds[] = {&monitor->ended,      &monitor->forge.stop_fd, &monitor->door.monitor,
                  &monitor->door.spool, &monitor->door.bearer,   &monitor->channel,
                  &monitor->control};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        close_fd(fds[i]);
    json_decref(monitor->forge.settings);
    g_strfreev(monitor->asked);
    access_free(monitor->access);
    g_free(monitor);
}
