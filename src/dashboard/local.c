#include "dashboard/local.h"

#include "state/record.h"
#include "state/state.h"

#include <errno.h>
#include <sys/stat.h>

static json_t *find(Call *call, const char *id, const char *what, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *record = state_is_id(id) ? record_load(local_of(call)->state, id, &cause) : NULL;
    if (record)
        return db_keep(call->db, record);
    return cause && cause->code != ENOENT ? refuse(error, 409, "%s", cause->message)
                                          : refuse(error, 404, "there is no such %s", what);
}

json_t *local_find_run(Call *call, GError **error)
{
    const char *thread = json_get_string(call->params, "thread");
    if (!thread)
        return find(call, json_get_string(call->params, "run"), "run", error);
    json_t *record = find(call, thread, "thread", error);
    return !record || json_object_get(record, "thread")
               ? record
               : refuse(error, 404, "there is no such thread");
}

json_t *local_find_owner(Call *call, const char *param, GError **error)
{
    const char *given = json_get_string(call->params, param);
    g_autofree char *id = g_strndup(given, strcspn(given, "-"));
    return find(call, id, param, error);
}

bool local_has_ended(const json_t *record)
{
    return !record_status_is(record, STATUS_RUNNING) && !record_status_is(record, STATUS_IDLE);
}

json_int_t local_written_ms(const Local *local, const char *id, const char *file)
{
    g_autofree char *path = state_run_path(local->state, id, file);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtim.tv_sec * 1000LL + info.st_mtim.tv_nsec / 1000000
                                  : 0;
}

/* A thread's duration leaves out its rests, and an interrupted run has none. */
static void add_times(const Local *local, const json_t *record, json_t *shown)
{
    g_autoptr(GDateTime) started =
        g_date_time_new_from_iso8601(json_get_string(record, "started"), NULL);
    json_int_t started_ms = started ? g_date_time_to_unix(started) * 1000 : 0;
    json_object_update_new(shown,
                           json_pack("{s:I, s:I}", "created", started_ms, "started", started_ms));
    if (!local_has_ended(record))
        return;
    json_int_t ended_ms =
        json_object_get(record, "duration_ms") && !json_object_get(record, "thread")
            ? started_ms + json_get_integer(record, "duration_ms")
            : local_written_ms(local, json_get_string(record, "id"), RUN_RECORD);
    json_object_set_new(shown, "ended", json_integer(ended_ms));
}

json_t *local_present(const Local *local, const json_t *record)
{
    bool is_thread = json_object_get(record, "thread");
    const json_t *repository = json_object_get(record, "repository"),
                 *pull = json_object_get(json_object_get(record, "publication"), "pull_request");
    const char *kind = is_thread                                     ? "thread"
                       : json_member_is(record, "purpose", "review") ? "review"
                                                                     : "run";
    const char *verdict = json_get_string(json_object_get(record, "gate"), "verdict");
    json_t *shown =
        call_pick(record, is_thread ? "id status agent" : "id status agent command exit_code");
    json_object_update_new(
        shown,
        json_pack("{s:s, s:o, s:i, s:s*, s:s*, s:s*, s:s*}", "kind", kind, "creator",
                  json_text(g_get_user_name()), "attempts", 1, "repository",
                  json_get_string(repository, "mirror_of") ?: json_get_string(repository, "path"),
                  "verdict", record_is_unsettled(record) ? NULL : verdict, "url",
                  json_get_string(pull, "url"), "reason", json_get_string(record, "error")));
    add_times(local, record, shown);
    return shown;
}
