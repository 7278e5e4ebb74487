/* The API's handler for a worker's reports on a run that it has leased: output, approvals,
 * files, the record, and how the attempt ended. Each report is applied in one transaction, and a
 * repeated serial number is ignored. The reply carries the server's news for that run.
 * worker/protocol.h describes both. */
#include "model/attempt_outcome.h"
#include "model/record_facts.h"
#include "server/http/router.h"
#include "server/runs/artifacts.h"
#include "server/runs/events.h"
#include "server/runs/queue.h"

static GBytes *decode(const json_t *holder)
{
    gsize len = 0;
    guchar *bytes = g_base64_decode(json_get_string(holder, "data"), &len);
    return g_bytes_new_take(bytes, len);
}

static void take_events(Db *db, json_t *run, const json_t *events)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        g_autoptr(GBytes) data = decode(event);
        events_add_reported(db, run, json_get_string(event, "type"),
                            json_get_integer(event, "command"), span_of_bytes(data));
    }
}

/* The worker's outcome overrides the server's, since an approval that reached the worker too
 * late has expired. */
static void take_approvals(Call *call, json_t *run, const json_t *approvals)
{
    for (size_t i = 0; i < json_array_size(approvals); i++) {
        const json_t *each = json_array_get(approvals, i);
        json_t *row = db_row(call->db,
                             "INSERT INTO approvals (id, run, fence, place, request_json, outcome) "
                             "VALUES ($1, $2, $3, $4, $5, $6) "
                             "ON CONFLICT (run, fence, place) DO UPDATE SET outcome = coalesce($6, "
                             "approvals.outcome), "
                             "delivered = 1 RETURNING id, outcome",
                             TEXT(server_new_id(call->server, call->db)), FIELD(run, "id"),
                             FIELD(run, "fence"), FIELD(each, "place"),
                             JSON(json_object_get(each, "request")), FIELD(each, "outcome"));
        events_add(call->db, run, "approval", call_pick(row, "id outcome"));
    }
}

static void take_file(Db *db, const json_t *run, const json_t *file)
{
    g_autoptr(GBytes) data = decode(file);
    db_rows(db, "DELETE FROM files WHERE run = $1 AND name = $2 AND version = 0 AND part >= $3",
            FIELD(run, "id"), FIELD(file, "name"), FIELD(file, "part"));
    db_rows(db, "INSERT INTO files VALUES ($1, $2, 0, $3, $4)", FIELD(run, "id"),
            FIELD(file, "name"), FIELD(file, "part"), BYTES(span_of_bytes(data)));
}

/* Makes the uploaded files, which have version 0, the current ones. Files that were not sent
 * again are kept, unless the run no longer has a change. */
static void take_checkpoint(Db *db, json_t *run, const json_t *names, const Record *record)
{
    json_object_update(run,
                       db_row(db,
                              "UPDATE runs SET checkpoint = checkpoint + 1, verdict = $2 WHERE id "
                              "= $1 RETURNING checkpoint",
                              FIELD(run, "id"), TEXT(gate_verdict_name(record_verdict(record)))));
    db_rows(db,
            "DELETE FROM files WHERE run = $1 AND version > 0 AND CASE name WHEN 'history' THEN $2 "
            "ELSE $3 END = 1",
            FIELD(run, "id"), NUMBER(json_has_string(names, "history")),
            NUMBER(json_has_string(names, "pack") || !record->tip));
    db_rows(db, "UPDATE files SET version = $2 WHERE run = $1 AND version = 0", FIELD(run, "id"),
            FIELD(run, "checkpoint"));
}

static void take_publication(Db *db, const json_t *run, const json_t *publication)
{
    const char *ids[] = {json_get_string(run, "id"), json_get_string(run, "target")};
    for (size_t i = 0; i < G_N_ELEMENTS(ids) && ids[i]; i++) {
        db_rows(db, "UPDATE runs SET url = coalesce($2, url) WHERE id = $1", TEXT(ids[i]),
                TEXT(json_get_string(json_object_get(publication, "pull_request"), "url")));
        db_rows(db, "UPDATE records SET publication_json = $2 WHERE run = $1", TEXT(ids[i]),
                JSON(publication));
    }
}

/* A command that was cancelled before the worker reached it is not marked as running. */
static void take_command(Db *db, json_t *run, const json_t *command)
{
    const json_t *row =
        db_row(db, "SELECT number, status FROM commands WHERE run = $1 AND number = $2",
               FIELD(run, "id"), FIELD(command, "number"));
    CommandStatus stored = command_status_of(row), reported = command_status_of(command);
    bool starts = reported == COMMAND_RUNNING;
    if (starts ? stored == COMMAND_QUEUED
               : stored == COMMAND_RUNNING || stored == COMMAND_CANCELLING)
        queue_set_command(db, run, row, reported, json_object_get(command, "exit_code"));
    if (starts) {
        db_rows(db, "UPDATE runs SET attempts = 1 WHERE id = $1", FIELD(run, "id"));
        events_make_room(db, run);
    }
}

static void take_end(Call *call, json_t *run, const json_t *end)
{
    AttemptOutcome outcome = attempt_outcome_of(end);
    const char *reason = json_get_string(end, "reason");
    const json_t *review = json_object_get(end, "review");
    bool is_over = outcome == ATTEMPT_FINISHED || outcome == ATTEMPT_FAILED;
    /* A thread that has saved work is kept, whatever went wrong in resuming it. */
    if (!is_over || json_get_string(run, "stop") ||
        (run_kind_of(run) == KIND_THREAD && json_get_integer(run, "checkpoint"))) {
        if (is_over)
            json_object_set_new(run, "attempts", json_integer(QUEUE_ATTEMPTS_MAX));
        queue_reclaim(call->server, call->db, run, reason, is_over || outcome == ATTEMPT_RETRY);
        return;
    }
    json_object_set(run, "exit_code", json_object_get(end, "exit_code"));
    db_rows(call->db, "UPDATE runs SET exit_code = $2, url = coalesce($3, url) WHERE id = $1",
            FIELD(run, "id"), FIELD(end, "exit_code"), TEXT(json_get_string(review, "url")));
    if (review)
        db_rows(call->db, "UPDATE records SET review_json = $2 WHERE run = $1", FIELD(run, "id"),
                JSON(review));
    queue_end(call->db, run, outcome == ATTEMPT_FINISHED ? QUEUE_FINISHED : QUEUE_FAILED, reason);
}

/* `record` is the report's, or NULL. */
static void take_report(Call *call, json_t *run, const Record *record)
{
    Db *db = call->db;
    const json_t *body = call->body, *checkpoint = json_object_get(body, "checkpoint");
    db_rows(db, "UPDATE runs SET reports = $2, lease_until = now_ms() + $3 WHERE id = $1",
            FIELD(run, "id"), FIELD(body, "serial"), NUMBER(call->server->limits.lease_ms));
    if (json_get_integer(run, "reports") == 0)
        db_rows(db, "INSERT INTO records (run) VALUES ($1) ON CONFLICT DO NOTHING",
                FIELD(run, "id"));
    take_events(db, run, json_object_get(body, "events"));
    take_approvals(call, run, json_object_get(body, "approvals"));
    if (json_object_get(body, "file"))
        take_file(db, run, json_object_get(body, "file"));
    const json_t *artifact = json_object_get(body, "artifact");
    g_autoptr(GBytes) part = artifact ? decode(artifact) : NULL;
    if (part)
        artifacts_take_part(call->server, db, run, artifact, span_of_bytes(part));
    if (record && (checkpoint || !json_get_integer(run, "checkpoint")))
        db_rows(db, "UPDATE records SET record_json = $2 WHERE run = $1", FIELD(run, "id"),
                JSON(json_object_get(body, "record")));
    if (record && checkpoint)
        take_checkpoint(db, run, checkpoint, record);
    if (json_object_get(body, "publication"))
        take_publication(db, run, json_object_get(body, "publication"));
    if (json_get_string(body, "answer"))
        events_add_message(db, run, "assistant", json_get_string(body, "answer"));
    if (json_object_get(body, "command"))
        take_command(db, run, json_object_get(body, "command"));
    if (json_object_get(body, "end"))
        take_end(call, run, json_object_get(body, "end"));
}

static json_t *report(Call *call, GError **error)
{
    Db *db = call->db;
    json_t *run = queue_lock(db, json_get_string(call->run, "id"));
    if (!json_member_is(run, "lease", call->bearer_hash))
        return refuse(
            error, 401,
            "the worker's lease on this run has ended, so the server accepts nothing more for it");
    const json_t *sent = json_object_get(call->body, "record");
    g_autoptr(Record) record = sent ? record_from_json(sent, error) : NULL;
    if (sent && !record)
        return NULL;
    if (json_get_integer(call->body, "serial") > json_get_integer(run, "reports"))
        take_report(call, run, record);
    json_t *news = call_pick(run, "stop yields revoked rotations");
    json_object_set(
        news, "decisions",
        db_rows(db,
                "SELECT place, outcome, decided_by FROM approvals WHERE run = $1 AND fence = $2 "
                "AND decided_by IS NOT NULL AND delivered = 0",
                FIELD(run, "id"), FIELD(run, "fence")));
    if (run_kind_of(run) == KIND_THREAD)
        json_object_set(
            news, "summons",
            db_rows(db, "DELETE FROM summons WHERE run = $1 RETURNING url", FIELD(run, "id")));
    if (run_kind_of(run) == KIND_THREAD)
        json_object_set(
            news, "command",
            db_row(
                db,
                "SELECT number, status, is_message, CASE WHEN status = 'queued' THEN command_json "
                "END AS command_json, "
                "CASE WHEN status = 'queued' THEN input END AS input FROM commands WHERE run = $1 "
                "AND status IN ('queued', 'running', 'cancelling') ORDER BY number LIMIT 1",
                FIELD(run, "id")));
    return news;
}

const NamedHandler api_reports[] = {{"report", report}, {NULL}};
