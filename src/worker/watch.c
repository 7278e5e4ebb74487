#include "worker/watch.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "state/approval.h"
#include "state/credential_control.h"
#include "state/ledger.h"
#include "state/output_log.h"
#include "state/record_file.h"
#include "worker/job_protocol.h"
#include "worker/protocol.h"
#include "worker/redact.h"
#include "worker/report.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

enum {
    TICK_MS = 100,
    REPORT_INTERVAL_US = 50 * 1000, /* the least time between two reports of output */
    REPORT_BYTES = 256 * 1024,      /* this much pending output is sent at once */
    DECISIONS_BYTES = 128 * 1024,
};

void watch_kill_step(Attempt *attempt)
{
    if (attempt->step.pid)
        kill(attempt->step.pid, SIGKILL);
}

/* An agent prints its conclusion last, so a long answer is cut at the start. */
json_t *watch_take_answer(Attempt *attempt)
{
    GString *output = attempt->answer;
    g_autofree char *text = g_utf8_make_valid(output->str, (gssize)output->len);
    size_t len = strlen(text);
    char *kept = len > WORKER_ANSWER_BYTES_MAX
                     ? g_utf8_find_next_char(text + len - WORKER_ANSWER_BYTES_MAX - 1, NULL)
                     : text;
    g_string_truncate(output, 0);
    json_object_set_new(attempt->pending, "answer", json_string(g_strstrip(kept)));
    return json_object_get(attempt->pending, "answer");
}

static void take_packet(Attempt *attempt, Step *step, char kind, Span data)
{
    step->is_ready |= kind == JOB_FEED_READY;
    if (kind == OUTPUT_FEED_STDOUT || kind == OUTPUT_FEED_STDERR)
        report_add_event(attempt, kind == OUTPUT_FEED_STDOUT ? REPORT_STDOUT : REPORT_STDERR, data);
    if (kind == OUTPUT_FEED_STDOUT &&
        g_string_append_len(attempt->answer, data.data, (gssize)data.len)->len >
            2 * WORKER_ANSWER_BYTES_MAX)
        g_string_erase(attempt->answer, 0, WORKER_ANSWER_BYTES_MAX);
    if (kind == JOB_FEED_NOTICE)
        report_add_event(attempt, REPORT_NOTICE, data);
}

/* Reads the packets that are waiting. If the step has ended, reaps it and returns true. */
static bool read_feed(Attempt *attempt, Step *step)
{
    char packet[1 + OUTPUT_FEED_BYTES_MAX];
    ssize_t len = 1;
    while (attempt->pending_bytes < REPORT_BYTES &&
           (len = recv(step->feed, packet, sizeof packet, MSG_DONTWAIT)) > 0)
        take_packet(attempt, step, packet[0], (Span){packet + 1, (size_t)len - 1});
    if (len > 0 || (len < 0 && errno == EAGAIN))
        return false;
    close_fd(&step->feed);
    g_mutex_lock(&attempt->worker->lock);
    pid_t pid = step->pid;
    step->pid = 0;
    g_mutex_unlock(&attempt->worker->lock);
    step->status = spawn_wait(pid);
    return true;
}

/* Adds the new lines of the run's network log to the next report. True if more may be waiting. */
static bool read_decisions(Attempt *attempt)
{
    g_autofree char *path = state_run_path(attempt->worker->state, attempt->id, RUN_DECISIONS),
                    *bytes = g_malloc(DECISIONS_BYTES);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? 0 : pread(fd, bytes, DECISIONS_BYTES, attempt->decisions_read);
    const char *end = len > 0 ? memrchr(bytes, '\n', (size_t)len) : NULL;
    if (!end)
        return false;
    attempt->decisions_read += end + 1 - bytes;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (Span rest = {bytes, (size_t)(end - bytes)}, line; span_take(&rest, '\n', &line);) {
        g_autoptr(json_t) decision = json_parse(line, NULL);
        redact_hosts(attempt->order, decision);
        g_autofree char *text = decision ? json_print(decision, false) : NULL;
        if (text)
            g_string_append_printf(lines, "%s\n", text);
    }
    report_add_event(attempt, REPORT_NETWORK, span_of_string(lines));
    return len == DECISIONS_BYTES;
}

/* The prefix of an approval's key on the server, its "place". The run and its publication each
 * number their approvals from the start, so the id alone would not be unique. */
static const char *phase_of(const Attempt *attempt)
{
    return g_str_equal(attempt->state, attempt->worker->state) ? "run " : "publish ";
}

static void read_approvals(Attempt *attempt)
{
    g_autoptr(json_t) all = approval_list(attempt->state, attempt->run);
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *request = json_array_get(all, i);
        g_autofree char *place =
            g_strconcat(phase_of(attempt), json_get_string(request, "id"), NULL);
        const char *outcome = json_get_string(request, "outcome");
        if (json_member_is(attempt->approvals_seen, place, outcome ?: ""))
            continue;
        json_object_set_new(attempt->approvals_seen, place, json_string(outcome ?: ""));
        json_object_del(request, "id");
        report_add(
            attempt, "approvals",
            json_pack("{s:s, s:O, s:s*}", "place", place, "request", request, "outcome", outcome));
    }
}

static void read_files(Attempt *attempt)
{
    while (read_decisions(attempt) && report_send(attempt))
        continue;
    read_approvals(attempt);
    g_autoptr(json_t) ledger = ledger_load(attempt->state, attempt->run, NULL);
    if (json_object_get(ledger, "wanted") && !json_equal(ledger, attempt->order->publication)) {
        codec_set_json(&attempt->order->publication, json_incref(ledger));
        json_object_set(attempt->pending, "publication", ledger);
    }
    g_autoptr(Record) record =
        attempt->has_sent_record ? NULL : record_load(attempt->worker->state, attempt->id, NULL);
    if (record) {
        json_object_set_new(attempt->pending, "record", redact_record(attempt->order, record));
        attempt->has_sent_record = true;
    }
}

/* Acts on the server's last reply. After a revocation the server already issues no more tokens for
 * the run; revoking here as well cuts off the requests that are under way at the door. */
static void apply_reply(Attempt *attempt)
{
    const json_t *decisions = json_object_get(attempt->last_reply, "decisions");
    for (size_t i = 0; i < json_array_size(decisions); i++) {
        const json_t *each = json_array_get(decisions, i);
        const char *place = json_get_text(each, "place");
        if (g_str_has_prefix(place, phase_of(attempt)))
            json_decref(approval_decide(attempt->state, place + strlen(phase_of(attempt)),
                                        json_member_is(each, "outcome", "approved"),
                                        json_get_string(each, "decided_by"), NULL));
    }
    json_object_del(attempt->last_reply, "decisions");
    const char *state = attempt->worker->state;
    if (json_get_integer(attempt->last_reply, "revoked") && !control_is_revoked(state, attempt->id))
        control_revoke_bearer(state, attempt->id, NULL);
    if (json_get_integer(attempt->last_reply, "rotations") > attempt->order->rotations) {
        attempt->order->rotations = json_get_integer(attempt->last_reply, "rotations");
        control_prompt_replacement(state, attempt->id);
    }
}

void watch_once(Attempt *attempt)
{
    struct pollfd events[] = {{attempt->wake_fd, POLLIN},
                              {attempt->issuer_fd, POLLIN},
                              {attempt->step.feed, POLLIN},
                              {attempt->supervisor.feed, POLLIN}};
    bool is_quiet =
        poll(events, G_N_ELEMENTS(events),
             json_object_size(attempt->pending) ? REPORT_INTERVAL_US / 1000 : TICK_MS) < 1;
    bool is_woken = events[0].revents && eventfd_read(attempt->wake_fd, &(eventfd_t){0}) == 0;
    bool has_ended = events[2].revents && read_feed(attempt, &attempt->step);
    has_ended |= events[3].revents && read_feed(attempt, &attempt->supervisor);
    bool is_report_due = g_get_monotonic_time() - attempt->reported_us >= REPORT_INTERVAL_US ||
                         attempt->pending_bytes >= REPORT_BYTES;
    if (is_quiet || is_report_due || has_ended || events[1].revents)
        read_files(attempt);
    if (is_woken || (is_report_due && json_object_size(attempt->pending) > 0))
        report_send(attempt);
    if (events[1].revents)
        report_relay_issuer_request(attempt);
    apply_reply(attempt);
}

json_t *watch_run_step(Attempt *attempt, JobStep kind, int in_fd, int out_fd, GError **error)
{
    if (!attempt_start_step(attempt, &attempt->step, kind, in_fd, out_fd, error))
        return NULL;
    while (attempt->step.feed >= 0)
        watch_once(attempt);
    return step_result(&attempt->step, error);
}

Record *watch_run_step_for_record(Attempt *attempt, JobStep kind, int in_fd, GError **error)
{
    g_autoptr(json_t) result = watch_run_step(attempt, kind, in_fd, -1, error);
    return result ? record_from_json(json_object_get(result, "record"), error) : NULL;
}
