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
#include "state/control.h"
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

struct Clerk {
    ClerkOptions options;
    const Scratch *scratch;
    Access *access; /* its own copy, since a project may change */
    Forge forge;
    char **asked; /* ask.forge */
    int ended;    /* tells the thread to end */
    Lease lease;
    DoorPushes *pushes;
    EdgeDoor door; /* the edge's ends; the spool and the bearer are ours as well */
    int channel;
    int control;
    struct timespec config_changed;
    pthread_t thread;
    bool started;
};

static void notice(const Clerk *clerk, const char *text)
{
    clerk->options.observer->notice(clerk->options.observer->data, text);
}

static bool check_bearer(void *data, GError **error)
{
    const Clerk *clerk = data;
    return !control_is_revoked(clerk->options.state, clerk->scratch->id) ||
           door_refuse(error, "bearer", "the run's bearer has been revoked");
}

static bool revoke_retired(Clerk *clerk, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (lease_revoke_retired(&clerk->lease, &clerk->forge, &cause))
        return true;
    notice(clerk, cause->message);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* The edge is told even if it has not asked. */
static bool hand_over_token(Clerk *clerk, bool renew, GError **error)
{
    g_autoptr(GError) revoked = NULL;
    if (!check_bearer(clerk, &revoked))
        lease_end(&clerk->lease, revoked->message);
    else if (renew)
        lease_renew(&clerk->lease, &clerk->forge, clerk->access->remotes);
    channel_send(clerk->channel, lease_message(&clerk->lease, clerk->access->remotes), -1, NULL);
    return revoke_retired(clerk, error);
}

/* A file that cannot be read may be half saved, so the repositories stay as they were. */
static void follow_project(Clerk *clerk)
{
    g_autofree char *path = operator_config_path(clerk->options.config_path);
    struct stat info = {0};
    (void)stat(path, &info);
    if (memcmp(&info.st_ctim, &clerk->config_changed, sizeof info.st_ctim) == 0)
        return;
    clerk->config_changed = info.st_ctim;
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = operator_config_load(path, NULL, &error);
    g_autoptr(GPtrArray) remotes =
        config ? project_find(config, clerk->options.project, clerk->access->github_host, NULL)
                     ?: remote_list_new()
               : NULL;
    if (!remotes) {
        notice(clerk, error->message);
        return;
    }
    g_autoptr(json_t) before = access_remotes_to_json(clerk->access->remotes);
    g_autoptr(json_t) after = access_remotes_to_json(remotes);
    if (json_equal(before, after))
        return;
    g_ptr_array_unref(clerk->access->remotes);
    clerk->access->remotes = g_steal_pointer(&remotes);
    hand_over_token(clerk, true, NULL);
}

static json_t *run_api_errand(Clerk *clerk, const json_t *message, GError **error)
{
    lseek(clerk->door.spool, 0, SEEK_SET);
    g_autoptr(GString) text = fd_read_all(clerk->door.spool, EDGE_ERRAND_BYTES_MAX, error);
    g_autoptr(json_t) errand = text ? json_parse(span_of_string(text), error) : NULL;
    if (!errand)
        return NULL;
    if (lease_is_stale(&clerk->lease))
        hand_over_token(clerk, true, NULL);
    if (!clerk->lease.grant || !clerk->access->api) {
        door_set_refusal(error, "no_credential", "%s",
                         clerk->lease.problem ?: "there is no API here");
        return NULL;
    }
    ApiContext context = {clerk->options.state,
                          clerk->scratch->id,
                          clerk->access,
                          &clerk->forge,
                          clerk->lease.grant,
                          clerk->options.policy->secrets,
                          clerk->options.approvals,
                          clerk->asked};
    if (channel_message_is(message, "write"))
        return api_write(&context, errand, error);
    return api_check_nodes(&context, json_object_get(errand, "nodes"), error) ? json_object()
                                                                              : NULL;
}

static json_t *run_errand(Clerk *clerk, const json_t *message, GError **error)
{
    AUTO_CLOSE int lock = check_bearer(clerk, error)
                              ? ledger_lock(clerk->options.state, clerk->scratch->id, error)
                              : -1;
    if (lock < 0)
        return NULL;
    if (channel_message_is(message, "refs") || channel_message_is(message, "push"))
        return door_pushes_serve(clerk->pushes, message, clerk->door.spool, error);
    return run_api_errand(clerk, message, error);
}

static bool serve_edge(Clerk *clerk)
{
    g_autoptr(json_t) message = channel_receive(clerk->channel, NULL, NULL);
    if (!message)
        return false;
    if (channel_message_is(message, "token")) {
        hand_over_token(clerk,
                        lease_is_stale(&clerk->lease) ||
                            json_is_true(json_object_get(message, "rejected")),
                        NULL);
        return true;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) answer = run_errand(clerk, message, &error) ?: json_object();
    if (error)
        json_object_update_new(answer, json_pack("{s:o, s:b}", "problem", json_text(error->message),
                                                 "refused", error->domain == DOOR_REFUSAL));
    g_autofree char *text = json_print(answer, false);
    int spool = clerk->door.spool;
    return ftruncate(spool, 0) == 0 && lseek(spool, 0, SEEK_SET) == 0 &&
           fd_write_all(spool, span_of(text), NULL) &&
           channel_send(clerk->channel, json_pack("{s:s}", "type", "answer"), -1, NULL);
}

/* To rotate and to revoke are one thing here: a revoked run gets no new token. */
static void serve_control(Clerk *clerk)
{
    AUTO_CLOSE int peer = control_accept(clerk->control);
    g_autoptr(GError) error = NULL;
    if (peer < 0)
        return;
    if (hand_over_token(clerk, true, &error) && !clerk->lease.grant && check_bearer(clerk, NULL))
        error_set(&error, "%s", clerk->lease.problem);
    if (error)
        channel_send_error(peer, error);
    else
        channel_send(peer,
                     json_pack("{s:s, s:O*}", "type", "done", "kind",
                               json_object_get(clerk->lease.grant, "kind")),
                     -1, NULL);
}

/* If it ends early, so does the edge, and with that the run. */
static void *work(void *data)
{
    Clerk *clerk = data;
    for (bool going = true; going;) {
        struct pollfd events[] = {
            {clerk->ended, POLLIN}, {clerk->control, POLLIN}, {clerk->channel, POLLIN}};
        poll(events, G_N_ELEMENTS(events), clerk->options.project ? PROJECT_CHECK_MS : -1);
        if (events[0].revents)
            break;
        if (clerk->options.project)
            follow_project(clerk);
        if (events[1].revents)
            serve_control(clerk);
        else if (events[2].revents)
            going = serve_edge(clerk);
    }
    close_fd(&clerk->channel);
    return NULL;
}

Clerk *clerk_new(const ClerkOptions *options, GError **error)
{
    const Scratch *scratch = ((const Part *)options->parts->pdata[0])->scratch;
    g_autoptr(json_t) access = access_to_json(options->policy->access);
    Clerk *clerk = g_new(Clerk, 1);
    *clerk = (Clerk){.options = *options,
                     .scratch = scratch,
                     .access = access_from_json(access, NULL),
                     .forge = {json_deep_copy(options->forge_settings), scratch->path, -1},
                     .asked = config_texts(options->policy->config, KEY_ASK_FORGE),
                     .ended = eventfd(0, EFD_CLOEXEC),
                     .door = {-1, -1, -1},
                     .channel = -1,
                     .control = -1};
    clerk->pushes = door_pushes_new(
        &(PublisherOptions){.state = options->state,
                            .forge = &clerk->forge,
                            .secrets = options->policy->secrets,
                            .approvals = options->approvals,
                            .asks = g_strv_contains((const char *const *)clerk->asked, "push"),
                            .is_allowed = check_bearer,
                            .data = clerk},
        clerk->access, options->parts);
    if ((clerk->ended >= 0 || fail_errno(error, "cannot make an eventfd")) &&
        (clerk->forge.stop_fd = control_watch_bearer(scratch, error)) >= 0 &&
        channel_pair(&clerk->channel, &clerk->door.clerk, error) &&
        (clerk->door.spool = file_open_nameless(scratch->path, error)) >= 0 &&
        (clerk->door.bearer =
             control_keep_bearer(scratch, options->policy->access->bearer_hash, error)) >= 0 &&
        (clerk->control = control_listen(scratch, error)) >= 0 &&
        (!control_is_revoked_for_good(options->state, scratch->id) ||
         control_revoke_bearer(options->state, scratch->id, error)))
        return clerk;
    clerk_free(clerk);
    return NULL;
}

const EdgeDoor *clerk_door(const Clerk *clerk)
{
    return &clerk->door;
}

bool clerk_start(Clerk *clerk, GError **error)
{
    close_fd(&clerk->door.clerk);
    /* Signals are the supervisor's, which reads them from a descriptor. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&clerk->thread, NULL, work, clerk);
    clerk->started = errno == 0 || fail_errno(error, "cannot start the door's clerk");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return clerk->started;
}

void clerk_free(Clerk *clerk)
{
    if (!clerk)
        return;
    control_revoke_bearer(clerk->options.state, clerk->scratch->id, NULL);
    if (clerk->started) {
        eventfd_write(clerk->ended, 1);
        pthread_join(clerk->thread, NULL);
    }
    lease_end(&clerk->lease, NULL);
    revoke_retired(clerk, NULL);
    lease_clear(&clerk->lease);
    door_pushes_free(clerk->pushes);
    int *fds[] = {&clerk->ended,      &clerk->forge.stop_fd, &clerk->door.clerk,
                  &clerk->door.spool, &clerk->door.bearer,   &clerk->channel,
                  &clerk->control};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        close_fd(fds[i]);
    json_decref(clerk->forge.settings);
    g_strfreev(clerk->asked);
    access_free(clerk->access);
    g_free(clerk);
}
