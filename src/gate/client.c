#include "gate/client.h"

#include "base/fd.h"
#include "base/git.h"
#include "base/helper.h"
#include "base/secret.h"

static bool check_ids(const GateRequest *request, GError **error)
{
    bool valid = git_is_object_id(span_of(request->base)) &&
                 git_is_object_id(span_of(request->tip)) &&
                 strlen(request->tip) == strlen(request->base);
    for (const char *const *id = request->upstreams; id && *id; id++)
        valid = valid && git_is_object_id(span_of(*id));
    return valid || fail(error, "the change set is damaged: one of its commit ids is not valid");
}

static json_t *describe(const GateRequest *request, int64_t timeout_ms)
{
    json_t *dirs = json_pack("[o]", helper_encode_path(request->objects_dir));
    for (const char *const *dir = request->more_objects_dirs; dir && *dir; dir++)
        json_array_append_new(dirs, helper_encode_path(*dir));
    const GateLimits *limits = &request->limits;
    return json_pack(
        "{s:o, s:o*, s:o, s:s, s:s, s:o, s:b, s:b, s:b, s:b, s:o, s:o, s:I, s:I, s:I, s:I, s:o, "
        "s:o}",
        "objects_dirs", dirs, "shallow_file", helper_encode_path(request->shallow_file),
        "scratch_dir", helper_encode_path(request->scratch_dir), "base", request->base, "tip",
        request->tip, "upstreams", json_from_strv(request->upstreams), "from_merge_base",
        request->from_merge_base, "tip_is_leftover", request->tip_is_leftover, "pack",
        request->pack_fd >= 0, "clean_pack", request->clean_pack_fd >= 0, "protect",
        json_from_strv(request->protect), "unprotect", json_from_strv(request->unprotect), "files",
        (json_int_t)(limits->files ?: GATE_DEFAULT_FILES), "lines",
        (json_int_t)(limits->lines ?: GATE_DEFAULT_LINES), "file_bytes",
        (json_int_t)(limits->file_bytes ?: GATE_DEFAULT_FILE_BYTES), "timeout_ms",
        (json_int_t)timeout_ms, "ask", json_from_strv(request->ask), "approved",
        json_from_strv(request->approved));
}

static json_t *ask(const GateRequest *request, GError **error)
{
    AUTO_CLOSE int secrets_fd = secret_list_to_fd(request->secrets, error);
    AUTO_CLOSE int text_fd = secrets_fd < 0 ? -1 : fd_from_bytes(request->text, error);
    if (text_fd < 0)
        return NULL;
    int64_t timeout_ms = request->limits.timeout_ms ?: GATE_DEFAULT_TIMEOUT_MS;
    g_autoptr(json_t) message = describe(request, timeout_ms);
    const int fds[] = {request->pack_fd, request->clean_pack_fd, secrets_fd, text_fd};
    return helper_ask(&(HelperCall){.program = "postern-gate",
                                    .title = "the gate",
                                    .request = message,
                                    .fds = fds,
                                    .fd_count = G_N_ELEMENTS(fds),
                                    .timeout_ms = timeout_ms,
                                    .stop_fd = request->stop_fd},
                      error);
}

void gate_judge(const GateRequest *request, GateResult *result)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) answer = check_ids(request, &error) ? ask(request, &error) : NULL;
    json_t *report = NULL;
    json_t *changes = NULL;
    if (answer && json_take(answer, &error, "{s:o, s?o}", "report", &report, "changes", &changes))
        *result =
            (GateResult){gate_report_verdict(report), json_incref(report), json_incref(changes)};
    else
        gate_result_error(result, error->message);
    result->error_code = error ? error->code : (int)json_get_integer(answer, "code");

    /* Half a pack must not be taken for a change set. */
    if (result->verdict == GATE_ERROR && request->clean_pack_fd >= 0)
        (void)!ftruncate(request->clean_pack_fd, 0);
}

void gate_result_empty(GateResult *result)
{
    *result = (GateResult){
        .verdict = GATE_EMPTY,
        .report = json_pack("{s:s, s:[]}", "verdict", gate_verdict_name(GATE_EMPTY), "findings"),
        .changes = json_pack("{s:i, s:i, s:i, s:i, s:[]}", "commits", 0, "file_count", 0,
                             "insertions", 0, "deletions", 0, "files"),
    };
}

void gate_result_error(GateResult *result, const char *message)
{
    *result = (GateResult){
        .verdict = GATE_ERROR,
        .report = json_pack("{s:s, s:[], s:o}", "verdict", gate_verdict_name(GATE_ERROR),
                            "findings", "error", json_text(message)),
    };
}

void gate_result_clear(GateResult *result)
{
    json_decref(result->report);
    json_decref(result->changes);
    *result = (GateResult){0};
}
