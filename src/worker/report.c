/* How reports and checkpoints reach the server.
 *
 * Output and results gather in the attempt's `pending` object. report_send() gives that object the
 * next serial number, and POSTs it until the server answers. The server ignores a serial number
 * that it has seen, so repeating a report is safe. An accepted report renews the lease, counted
 * from when the report was first sent. A 401 means that the lease has ended.
 *
 * A checkpoint takes several reports. Each file goes up in parts, which the server keeps aside. A
 * last report has the record and the names of the files, and makes them the run's checkpoint in one
 * transaction. So a worker that dies halfway leaves the previous checkpoint whole. */
#include "worker/report.h"

#include "base/channel.h"
#include "base/fd.h"
#include "forge/client.h"
#include "model/queue_status.h"
#include "state/artifacts.h"
#include "state/credential_control.h"
#include "worker/protocol.h"
#include "worker/redact.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    RETRY_US = 250 * 1000,
    SERVER_ERROR_LEASES_MAX = 5, /* how many lease periods to keep retrying after a 5xx */
    ISSUER_TRIES = 8,            /* enough to outlast a quick restart of the server */
};

static json_t *encode(Span data)
{
    g_autofree char *text = g_base64_encode((const guchar *)data.data, data.len);
    return json_string(text);
}

void report_add(Attempt *attempt, const char *list, json_t *member)
{
    json_object_update_missing_new(attempt->pending, json_pack("{s:[]}", list));
    json_array_append_new(json_object_get(attempt->pending, list), member);
}

/* Small writes of one kind are joined into one event. The data stays raw until report_send(). */
void report_add_event(Attempt *attempt, ReportEvent kind, Span data)
{
    static const char *const names[] = {[REPORT_STDOUT] = "stdout",
                                        [REPORT_STDERR] = "stderr",
                                        [REPORT_NOTICE] = "notice",
                                        [REPORT_NETWORK] = "network"};
    const char *type = names[kind];
    const json_t *events = json_object_get(attempt->pending, "events");
    json_t *last = json_array_get(events, json_array_size(events) - 1),
           *before = json_object_get(last, "data");
    attempt->pending_bytes += data.len + 1;
    if (json_member_is(last, "type", type) && kind != REPORT_NOTICE &&
        json_string_length(before) < 4096 &&
        json_get_integer(last, "command") == attempt->command) {
        g_autoptr(GString) joined =
            g_string_new_len(json_string_value(before), (gssize)json_string_length(before));
        g_string_append_len(joined, data.data, (gssize)data.len);
        json_string_setn_nocheck(before, joined->str, joined->len);
    } else {
        report_add(attempt, "events",
                   json_pack("{s:s, s:I, s:o}", "type", type, "command", attempt->command, "data",
                             json_stringn_nocheck(data.data, data.len)));
    }
}

static void kill_as(Attempt *attempt, KillReason why)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&attempt->worker->lock);
    attempt_kill(attempt, why);
}

/* A worker that is shutting down does not wait for the server past the lease. */
static bool should_keep_trying(void *data)
{
    Attempt *attempt = data;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&attempt->worker->lock);
    return attempt->killed != KILLED_LOST &&
           !(g_atomic_int_get(&attempt->worker->draining) && attempt_is_overdue(attempt));
}

/* POSTs `body` to the path `what` below the lease's, and retries after a transient failure. `tries`
 * limits the number of requests; 0 means no limit. */
static json_t *post(Attempt *attempt, const char *what, const json_t *body, unsigned tries,
                    GError **error)
{
    g_autofree char *path = g_strconcat("/leases/", attempt->id, what, NULL);
    client_watch(attempt->client, (Meanwhile){should_keep_trying, attempt});
    for (gint64 until_us = g_get_monotonic_time() + SERVER_ERROR_LEASES_MAX * attempt->lease_us;;
         g_usleep(RETRY_US)) {
        g_autoptr(GError) cause = NULL;
        json_t *reply = client_call(attempt->client, "POST", path, body, NULL, &cause);
        if (reply)
            return reply;
        if (cause->code == 401 || !should_keep_trying(attempt))
            kill_as(attempt, KILLED_LOST);
        /* A 502 means that GitHub failed, and the server has already retried that itself. */
        if (!should_keep_trying(attempt) || !client_is_transient(cause) ||
            (cause->code >= 500 && g_get_monotonic_time() > until_us) ||
            (tries && (cause->code == 502 || --tries == 0))) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
}

bool report_send(Attempt *attempt)
{
    g_autoptr(json_t) report = attempt->pending;
    attempt->pending = json_object();
    attempt->pending_bytes = 0;
    const json_t *events = json_object_get(report, "events");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *data = json_object_get(json_array_get(events, i), "data");
        json_object_set_new(json_array_get(events, i), "data",
                            encode((Span){json_string_value(data), json_string_length(data)}));
    }
    json_object_set_new(report, "serial", json_integer(++attempt->serial));
    g_autoptr(GError) error = NULL;
    gint64 sent_us = g_get_monotonic_time();
    json_t *reply =
        should_keep_trying(attempt) ? post(attempt, "/report", report, 0, &error) : NULL;
    attempt->reported_us = g_get_monotonic_time();
    if (!reply) {
        attempt->refusal =
            attempt->refusal
                ?: g_strdup(error ? error->message : "the worker's lease on the run has ended");
        kill_as(attempt, KILLED_STOPPED);
        return false;
    }
    json_decref(attempt->last_reply);
    attempt->last_reply = reply;
    preview_tunnels_open(attempt->tunnels, json_object_get(reply, "summons"));
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&attempt->worker->lock);
    attempt->renewed_us = MAX(attempt->renewed_us, sent_us);
    if (json_get_string(reply, "stop") &&
        queue_status_named(json_get_string(reply, "stop")) != QUEUE_FINISHED)
        attempt_kill(attempt, KILLED_STOPPED);
    return true;
}

/* Uploads the file at `path`, one part in each report, as the report's member named `kind`. The
 * members of `about` are added to every part. Takes ownership of `about`. */
static bool upload(Attempt *attempt, const char *kind, json_t *about, const char *path)
{
    g_autoptr(json_t) common = about;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autofree char *part = g_malloc(WORKER_PART_BYTES);
    ssize_t len;
    for (int number = 0; (len = read(fd, part, WORKER_PART_BYTES)) > 0; number++) {
        json_object_set_new(
            attempt->pending, kind,
            json_pack("{s:i, s:o}", "part", number, "data", encode((Span){part, (size_t)len})));
        json_object_update(json_object_get(attempt->pending, kind), common);
        if (!report_send(attempt))
            return false;
    }
    return len == 0;
}

static bool upload_artifacts(Attempt *attempt, const Record *record)
{
    g_autofree char *dir = state_run_path(attempt->worker->state, attempt->id, ARTIFACTS_DIR);
    for (size_t i = 0; i < record->artifacts->len; i++) {
        const RunArtifact *each = record->artifacts->pdata[i];
        const char *name = each->name;
        if (json_member_is(attempt->artifacts_sent, name, each->stamp))
            continue;
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (!upload(attempt, "artifact",
                    json_pack("{s:s, s:I}", "name", name, "bytes", each->bytes), path))
            return false;
        json_object_set_new(attempt->artifacts_sent, name, json_string(each->stamp));
    }
    return true;
}

bool report_checkpoint(Attempt *attempt, const Record *record, const char *const *names,
                       GError **error)
{
    g_autoptr(json_t) listed = json_array();
    for (const char *const *name = names; *name; name++) {
        g_autofree char *path = g_build_filename(attempt->dir, *name, NULL);
        struct stat info = {0};
        if (stat(path, &info) == 0 && info.st_size > WORKER_FILE_BYTES_MAX)
            return fail(
                error, "the run's %s file is too large to store on the server; the limit is %d MiB",
                *name, WORKER_FILE_BYTES_MAX >> 20);
        if (info.st_size > 0)
            json_array_append_new(listed, json_string(*name));
    }
    g_autoptr(json_t) deferred = attempt->pending;
    attempt->pending = json_object();
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *name = json_string_value(json_array_get(listed, i));
        g_autofree char *path = g_build_filename(attempt->dir, name, NULL);
        if (!upload(attempt, "file", json_pack("{s:s}", "name", name), path))
            return fail(error, "the run's %s file could not be uploaded to the server", name);
    }
    if (!upload_artifacts(attempt, record))
        return fail(error, "the run's artifacts could not be uploaded to the server");

    json_object_update(attempt->pending, deferred);
    json_object_update_new(attempt->pending,
                           json_pack("{s:o, s:O}", "record", redact_record(attempt->order, record),
                                     "checkpoint", listed));
    return report_send(attempt) ||
           fail(error, "the worker could not upload the run's change, because the server refused "
                       "it or could not be reached; see the worker's log");
}

static bool write_piece(void *fd, Span piece)
{
    if (fd_write_all(*(int *)fd, piece, NULL))
        return true;
    close_fd(fd);
    return false;
}

bool report_fetch_checkpoint(Attempt *attempt, GError **error)
{
    AUTO_CLOSE int dir_fd = open(attempt->dir, O_PATH | O_CLOEXEC);
    client_watch(attempt->client, (Meanwhile){should_keep_trying, attempt});
    for (char **name = attempt->order->files; *name; name++) {
        if (g_str_equal(*name, "patch"))
            continue;
        g_autofree char *path = g_strconcat("/leases/", attempt->id, "/files/", *name, NULL);
        AUTO_CLOSE int fd = open_beneath(dir_fd, *name, O_WRONLY | O_CREAT | O_TRUNC, error);
        if (fd < 0 || !client_read(attempt->client, path, write_piece, &fd, error) ||
            (fd < 0 && !fail(error, "cannot write in %s", attempt->dir)))
            return false;
    }
    return true;
}

void report_relay_issuer_request(Attempt *attempt)
{
    AUTO_CLOSE int peer = control_accept(attempt->issuer_fd);
    g_autoptr(json_t) request = peer < 0 ? NULL : channel_receive(peer, NULL, NULL);
    if (!request)
        return;
    /* The pending report says what the run is about to write to GitHub. The server must have that
     * before the run gets a token to write with, so that a later attempt does not write twice. */
    if (channel_message_is(request, "token") && !json_member_is(request, "purpose", "read"))
        report_send(attempt);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) reply = post(attempt, "/issuer", request, ISSUER_TRIES, &error);
    if (json_object_get(reply, "no_credential"))
        error_set_as(ERROR_NO_CREDENTIAL, &error,
                     "the server has no GitHub App for this repository");
    else if (error)
        *error = (GError){POSTERN_ERROR, error->code == 403 ? ERROR_DENIED : 0, error->message};
    json_object_set_new(reply, "type", json_string("token"));
    if (error)
        channel_send_error(peer, error);
    else
        channel_send(peer, g_steal_pointer(&reply), -1, NULL);
}
