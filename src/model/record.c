#include "model/record.h"

#include "model/verdict.h"

#include <time.h>

static const char *const purposes[] = {[PURPOSE_SETUP] = "setup", [PURPOSE_REVIEW] = "review"};
static const Names purpose_names = NAMES_OF(purposes);

static const CodecField repository_fields[] = {
    CODEC_FIELD(RunRepository, path, CODEC_TEXT),
    CODEC_FIELD(RunRepository, mirror_of, CODEC_TEXT),
    CODEC_FIELD(RunRepository, identity, CODEC_TEXT),
    CODEC_FIELD(RunRepository, head, CODEC_TEXT, CODEC_ALWAYS),
    CODEC_FIELD(RunRepository, branch, CODEC_TEXT, CODEC_ALWAYS),
    CODEC_FIELD(RunRepository, base, CODEC_TEXT),
    CODEC_FIELD(RunRepository, checkout, CODEC_TEXT),
    CODEC_FIELD(RunRepository, refs, CODEC_JSON),
    CODEC_FIELD(RunRepository, dirty, CODEC_FLAG, CODEC_ALWAYS),
    CODEC_FIELD(RunRepository, store, CODEC_TEXT),
    CODEC_FIELD(RunRepository, mode, CODEC_TEXT),
};
static const Codec repository_codec = CODEC_OF(RunRepository, repository_fields);

static const CodecField result_fields[] = {
    CODEC_FIELD(RunResult, kind, CODEC_TEXT, CODEC_REQUIRED),
    CODEC_FIELD(RunResult, name, CODEC_TEXT, CODEC_REQUIRED),
    CODEC_FIELD(RunResult, tip, CODEC_TEXT),
    CODEC_FIELD(RunResult, leftover, CODEC_FLAG),
    CODEC_FIELD(RunResult, findings, CODEC_JSON),
};
const Codec run_result_codec = CODEC_OF(RunResult, result_fields);

static const CodecField omission_fields[] = {
    CODEC_FIELD(Omission, name, CODEC_TEXT),
    CODEC_FIELD(Omission, path, CODEC_TEXT),
    CODEC_FIELD(Omission, reason, CODEC_TEXT, CODEC_REQUIRED),
};
const Codec omission_codec = CODEC_OF(Omission, omission_fields);

static const CodecField artifact_fields[] = {
    CODEC_FIELD(RunArtifact, name, CODEC_TEXT, CODEC_REQUIRED),
    CODEC_FIELD(RunArtifact, type, CODEC_TEXT, CODEC_REQUIRED),
    CODEC_FIELD(RunArtifact, bytes, CODEC_INTEGER),
    CODEC_FIELD(RunArtifact, stamp, CODEC_TEXT, CODEC_REQUIRED),
};
const Codec run_artifact_codec = CODEC_OF(RunArtifact, artifact_fields);

static const CodecField thread_fields[] = {
    CODEC_FIELD(RunThread, idle_ms, CODEC_INTEGER, CODEC_REQUIRED),
    CODEC_FIELD(RunThread, awake_ms, CODEC_INTEGER),
};
static const Codec thread_codec = CODEC_OF(RunThread, thread_fields);

static const CodecField sync_fields[] = {
    CODEC_FIELD(RunSync, live, CODEC_FLAG),
    CODEC_FIELD(RunSync, time, CODEC_TEXT),
    CODEC_FIELD(RunSync, head, CODEC_TEXT),
    CODEC_FIELD(RunSync, branch, CODEC_TEXT),
    CODEC_FIELD(RunSync, first_store, CODEC_TEXT),
    CODEC_FIELD(RunSync, pending, CODEC_TEXT),
    CODEC_FIELD(RunSync, mixed, CODEC_TEXTS),
    CODEC_FIELD(RunSync, earlier, CODEC_TEXT),
    CODEC_FIELD(RunSync, withdrawn, CODEC_TEXT),
    CODEC_FIELD(RunSync, stashes, CODEC_OPTIONAL),
    CODEC_FIELD(RunSync, to_run, CODEC_LIST, 0, &omission_codec),
    CODEC_FIELD(RunSync, to_user, CODEC_LIST, 0, &omission_codec),
    CODEC_FIELD(RunSync, error, CODEC_TEXT),
};
static const Codec sync_codec = CODEC_OF(RunSync, sync_fields);

static const CodecField record_fields[] = {
    CODEC_FIELD(Record, format, CODEC_INTEGER, CODEC_REQUIRED | RECORD_POLICY),
    CODEC_FIELD(Record, id, CODEC_TEXT, CODEC_REQUIRED),
    CODEC_FIELD(Record, name, CODEC_TEXT),
    CODEC_FIELD(Record, status, CODEC_ENUM, CODEC_REQUIRED | RECORD_SHARED,
                .names = &run_status_names),
    CODEC_FIELD(Record, started, CODEC_TEXT, CODEC_REQUIRED),
    CODEC_FIELD(Record, command, CODEC_TEXTS, CODEC_ALWAYS | RECORD_SHARED),
    CODEC_FIELD(Record, prompt, CODEC_TEXT),
    CODEC_FIELD(Record, purpose, CODEC_ENUM, 0, .names = &purpose_names),
    CODEC_FIELD(Record, thread, CODEC_STRUCT, 0, &thread_codec),
    CODEC_FIELD(Record, continues, CODEC_TEXT),
    CODEC_FIELD(Record, parts, CODEC_TEXTS),
    CODEC_FIELD(Record, part_of, CODEC_TEXT),
    CODEC_FIELD(Record, repository, CODEC_STRUCT, RECORD_LIVE, &repository_codec),
    CODEC_FIELD(Record, setup, CODEC_JSON),
    CODEC_FIELD(Record, agent, CODEC_TEXT, CODEC_ALWAYS | RECORD_POLICY),
    CODEC_FIELD(Record, connection, CODEC_JSON, RECORD_POLICY),
    CODEC_FIELD(Record, variables, CODEC_TEXTS, CODEC_ALWAYS | RECORD_POLICY),
    CODEC_FIELD(Record, policy, CODEC_JSON, RECORD_POLICY),
    CODEC_FIELD(Record, allowed_later, CODEC_TEXTS),
    CODEC_FIELD(Record, access, CODEC_JSON, CODEC_ALWAYS | RECORD_POLICY),
    CODEC_FIELD(Record, asks, CODEC_JSON, RECORD_POLICY),
    CODEC_FIELD(Record, mcp, CODEC_JSON, RECORD_POLICY),
    CODEC_FIELD(Record, isolation, CODEC_JSON, CODEC_ALWAYS | RECORD_POLICY | RECORD_SHARED),
    CODEC_FIELD(Record, rootfs, CODEC_JSON, CODEC_ALWAYS | RECORD_POLICY | RECORD_SHARED),
    CODEC_FIELD(Record, settings, CODEC_JSON, RECORD_POLICY),
    CODEC_FIELD(Record, gate_settings, CODEC_JSON, RECORD_POLICY | RECORD_SHARED),
    CODEC_FIELD(Record, trust, CODEC_JSON, RECORD_POLICY),
    CODEC_FIELD(Record, warnings, CODEC_TEXTS, CODEC_ALWAYS | RECORD_POLICY),
    CODEC_FIELD(Record, forge, CODEC_JSON, RECORD_SHARED),
    CODEC_FIELD(Record, limits, CODEC_JSON),
    CODEC_FIELD(Record, exposed_secrets, CODEC_INTEGER, CODEC_ALWAYS | RECORD_SHARED),
    CODEC_FIELD(Record, exposed_variables, CODEC_TEXTS, CODEC_ALWAYS),
    CODEC_FIELD(Record, exit_code, CODEC_OPTIONAL, CODEC_ALWAYS | RECORD_SHARED),
    CODEC_FIELD(Record, command_exit_code, CODEC_OPTIONAL, RECORD_SHARED),
    CODEC_FIELD(Record, duration_ms, CODEC_OPTIONAL, RECORD_SHARED),
    CODEC_FIELD(Record, error, CODEC_TEXT),
    CODEC_FIELD(Record, limit_reached, CODEC_TEXT, CODEC_ALWAYS),
    CODEC_FIELD(Record, obstacles, CODEC_TEXTS),
    CODEC_FIELD(Record, network, CODEC_JSON),
    CODEC_FIELD(Record, usage, CODEC_JSON, CODEC_ALWAYS),
    CODEC_FIELD(Record, resumable, CODEC_FLAG),
    CODEC_FIELD(Record, gate, CODEC_JSON, CODEC_REQUIRED),
    CODEC_FIELD(Record, changes, CODEC_JSON, CODEC_ALWAYS),
    CODEC_FIELD(Record, tip, CODEC_TEXT, CODEC_ALWAYS | RECORD_TIP),
    CODEC_FIELD(Record, from, CODEC_TEXT),
    CODEC_FIELD(Record, moved_to, CODEC_TEXT),
    CODEC_FIELD(Record, tip_time, CODEC_INTEGER, RECORD_LIVE),
    CODEC_FIELD(Record, upstreams, CODEC_TEXTS),
    CODEC_FIELD(Record, change_of, CODEC_STRUCT, 0, &run_result_codec),
    CODEC_FIELD(Record, set_aside, CODEC_FLAG),
    CODEC_FIELD(Record, being_written, CODEC_LIST, 0, &omission_codec),
    CODEC_FIELD(Record, secrets_unchecked, CODEC_FLAG, CODEC_ALWAYS),
    {"kept_files", offsetof(Record, unchecked_dir), CODEC_TEXT},
    CODEC_FIELD(Record, kept, CODEC_LIST, 0, &run_result_codec),
    CODEC_FIELD(Record, left_behind, CODEC_INTEGER, CODEC_ALWAYS),
    CODEC_FIELD(Record, not_kept, CODEC_LIST, 0, &omission_codec),
    CODEC_FIELD(Record, not_kept_omitted, CODEC_INTEGER),
    CODEC_FIELD(Record, artifacts, CODEC_LIST, RECORD_LIVE, &run_artifact_codec),
    CODEC_FIELD(Record, artifacts_left_out, CODEC_LIST, 0, &omission_codec),
    CODEC_FIELD(Record, applied, CODEC_TEXT, RECORD_APPLY),
    CODEC_FIELD(Record, applied_tip, CODEC_TEXT, RECORD_APPLY),
    CODEC_FIELD(Record, applied_from, CODEC_TEXT, RECORD_APPLY),
    CODEC_FIELD(Record, held_back, CODEC_LIST, RECORD_APPLY, &omission_codec),
    CODEC_FIELD(Record, forced, CODEC_TEXT, RECORD_APPLY),
    CODEC_FIELD(Record, branch, CODEC_TEXT, RECORD_LIVE),
    CODEC_FIELD(Record, sync, CODEC_STRUCT, RECORD_LIVE, &sync_codec),
    CODEC_FIELD(Record, publication, CODEC_JSON),
    CODEC_FIELD(Record, approvals, CODEC_JSON),
};
const Codec record_codec = CODEC_OF(Record, record_fields);

Record *record_new(const char *id)
{
    Record *record = codec_new(&record_codec);
    record->format = RECORD_FORMAT;
    record->id = g_strdup(id);
    record->status = STATUS_RUNNING;
    record_set_now(&record->started);
    record->network = json_pack("{s:[], s:[], s:[]}", "allowed", "denied", "failed");
    record->gate = json_pack("{s:s, s:[]}", "verdict", gate_verdict_name(GATE_EMPTY), "findings");
    return record;
}

RunRepository *record_add_repository(Record *record)
{
    codec_spell_out(&repository_codec, &record->repository);
    return &record->repository;
}

Record *record_from_json(const json_t *document, GError **error)
{
    json_int_t format = json_get_integer(document, "format");
    if (format > RECORD_FORMAT) {
        error_set(error, "the record has format %lld, from a later Postern; upgrade to read it",
                  format);
        return NULL;
    }
    Record *record = codec_read(&record_codec, document, error);
    if (!record)
        g_prefix_error(error, "the record is damaged: ");
    return record;
}

json_t *record_to_json(const Record *record)
{
    return codec_write(&record_codec, record);
}

json_t *record_part_to_json(const Record *record, unsigned groups)
{
    return codec_write_group(&record_codec, record, groups);
}

Record *record_from_part(const json_t *part, GError **error)
{
    return codec_read_part(&record_codec, part, error);
}

json_t *record_changes_to_json(const Record *record)
{
    return json_pack("{s:O, s:O*, s:s*, s:s*}", "gate", record->gate, "changes", record->changes,
                     "tip", record->tip, "base", record->repository.base);
}

Record *record_copy(const Record *record)
{
    return codec_copy(&record_codec, record);
}

void record_copy_part(Record *to, const Record *from, unsigned groups)
{
    codec_copy_group(&record_codec, to, from, groups);
}

void record_free(Record *record)
{
    codec_free(&record_codec, record);
}

bool record_set_status(Record *record, RunStatus status, GError **error)
{
    if (!run_status_may_change(record->status, status))
        return fail_as(ERROR_BUSY, error, "run %s is %s, so it cannot become %s", record->id,
                       run_status_name(record->status), run_status_name(status));
    record->status = status;
    return true;
}

void omissions_add(GPtrArray *list, const char *name, const char *reason)
{
    Omission *omission = codec_append(&omission_codec, list);
    omission->name = g_strdup(name);
    omission->reason = g_strdup(reason);
}

void omissions_add_path(GPtrArray *list, const char *path, const char *reason)
{
    Omission *omission = codec_append(&omission_codec, list);
    omission->path = g_strdup(path);
    omission->reason = g_strdup(reason);
}

const char *run_purpose_name(RunPurpose purpose)
{
    return purposes[purpose];
}

json_t *record_now(void)
{
    char text[sizeof "2000-01-01T00:00:00Z"] = "";
    struct tm parts;
    (void)strftime(text, sizeof text, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &parts));
    return json_string(text);
}

void record_set_now(char **field)
{
    g_autoptr(json_t) now = record_now();
    codec_set_text(field, json_string_value(now));
}
