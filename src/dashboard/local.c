#include "dashboard/local.h"

#include "model/run_kind.h"
#include "state/record_file.h"
#include "state/state.h"

#include <errno.h>
#include <sys/stat.h>

static Record *find(Call *call, const char *id, const char *what, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Record *record = state_is_id(id) ? record_load(local_of(call)->state, id, &cause) : NULL;
    if (cause && cause->code != ENOENT)
        return refuse(error, 409, "%s", cause->message);
    return record ?: refuse(error, 404, "there is no such %s", what);
}

Record *local_find_run(Call *call, GError **error)
{
    const char *thread = json_get_string(call->params, "thread");
    if (!thread)
        return find(call, json_get_string(call->params, "run"), "run", error);
    g_autoptr(Record) record = find(call, thread, "thread", error);
    if (record && !record_is_thread(record))
        return refuse(error, 404, "there is no such thread");
    return g_steal_pointer(&record);
}

char *local_find_id(Call *call, GError **error)
{
    g_autoptr(Record) record = local_find_run(call, error);
    return record ? g_strdup(record->id) : NULL;
}

Record *local_find_owner(Call *call, const char *param, GError **error)
{
    const char *given = json_get_string(call->params, param);
    g_autofree char *id = g_strndup(given, strcspn(given, "-"));
    return find(call, id, param, error);
}

json_int_t local_written_ms(const Local *local, const char *id, const char *file)
{
    g_autofree char *path = state_run_path(local->state, id, file);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtim.tv_sec * 1000LL + info.st_mtim.tv_nsec / 1000000
                                  : 0;
}

/* The end is normally the start plus the duration. A thread's duration leaves out its idle time,
 * and an interrupted run has no duration, so for those the record's last write is used. */
static void add_times(const Local *local, const Record *record, json_t *shown)
{
    g_autoptr(GDateTime) started = g_date_time_new_from_iso8601(record->started, NULL);
    json_int_t started_ms = started ? g_date_time_to_unix(started) * 1000 : 0;
    json_object_update_new(shown,
                           json_pack("{s:I, s:I}", "created", started_ms, "started", started_ms));
    if (!record_has_ended(record))
        return;
    json_int_t ended_ms = record->duration_ms != CODEC_UNSET && !record_is_thread(record)
                              ? started_ms + record->duration_ms
                              : local_written_ms(local, record->id, RUN_RECORD);
    json_object_set_new(shown, "ended", json_integer(ended_ms));
}

json_t *local_present(const Local *local, const Record *record)
{
    RunKind kind = record_is_thread(record)            ? KIND_THREAD
                   : record->purpose == PURPOSE_REVIEW ? KIND_REVIEW
                                                       : KIND_RUN;
    bool has_command = kind != KIND_THREAD;
    json_t *shown = json_pack(
        "{s:s, s:s, s:s, s:o, s:i, s:s*, s:o*, s:o*, s:s*, s:s*, s:s*, s:s*}", "id", record->id,
        "kind", run_kind_name(kind), "status", run_status_name(record->status), "creator",
        json_text(g_get_user_name()), "attempts", 1, "agent", record->agent, "command",
        has_command && record->command[0] ? json_from_strv((const char *const *)record->command)
                                          : NULL,
        "exit_code",
        has_command && record->exit_code != CODEC_UNSET ? json_integer(record->exit_code) : NULL,
        "repository", record_repository_name(record), "verdict",
        record_status_is(record, STATUS_RUNNING) && !record_is_thread(record)
            ? NULL
            : gate_verdict_name(record_verdict(record)),
        "url", record_pull_url(record), "reason", record->error);
    add_times(local, record, shown);
    return shown;
}
