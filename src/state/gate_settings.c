#include "state/gate_settings.h"

#include "base/text.h"

json_t *gate_settings_describe(const Config *config)
{
    g_auto(GStrv) protect = config_texts(config, KEY_GATE_PROTECT);
    g_auto(GStrv) unprotect = config_texts(config, KEY_GATE_UNPROTECT);
    g_auto(GStrv) ask = config_texts(config, KEY_ASK_PATHS);
    return json_pack("{s:o*, s:o, s:o, s:I, s:I, s:I, s:I}", "ask",
                     ask[0] ? json_from_strv((const char *const *)ask) : NULL, "protect",
                     json_from_strv((const char *const *)protect), "unprotect",
                     json_from_strv((const char *const *)unprotect), "files",
                     (json_int_t)config_number(config, KEY_GATE_FILES), "lines",
                     (json_int_t)config_number(config, KEY_GATE_LINES), "file_bytes",
                     (json_int_t)config_number(config, KEY_GATE_FILE_SIZE), "timeout_ms",
                     (json_int_t)config_number(config, KEY_GATE_TIMEOUT));
}

static int64_t figure(const json_t *settings, const char *name)
{
    return json_get_integer(settings, name);
}

void gate_settings_judge(const json_t *settings, const GateRequest *request, GateResult *result)
{
    g_auto(GStrv) protect = json_to_strv(json_object_get(settings, "protect"));
    g_auto(GStrv) ask = json_to_strv(json_object_get(settings, "ask"));
    g_auto(GStrv) approved = json_to_strv(json_object_get(settings, "approved"));
    g_auto(GStrv) unprotect = json_to_strv(json_object_get(settings, "unprotect"));
    GateRequest whole = *request;
    whole.protect = (const char *const *)protect;
    whole.unprotect = (const char *const *)unprotect;
    whole.ask = (const char *const *)ask;
    whole.approved = (const char *const *)approved;
    whole.limits = (GateLimits){figure(settings, "files"), figure(settings, "lines"),
                                figure(settings, "file_bytes"), figure(settings, "timeout_ms")};
    gate_judge(&whole, result);
}

void gate_settings_approve(json_t *settings, const json_t *paths)
{
    json_t *approved = json_array();
    for (size_t i = 0; i < json_array_size(paths); i++) {
        g_autoptr(GString) pattern = g_string_new(json_string_value(json_array_get(paths, i)));
        text_escape_glob(pattern);
        json_array_append_new(approved, json_sprintf("/%s", pattern->str));
    }
    json_array_extend(json_object_get(settings, "unprotect"), approved);
    json_object_set_new(settings, "approved", approved);
}

static json_t *paths_of(const json_t *report)
{
    json_t *paths = json_array();
    const json_t *findings = json_object_get(report, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *path = json_object_get(json_array_get(findings, i), "path");
        if (json_is_string(path) && !json_has_string(paths, json_string_value(path)))
            json_array_append(paths, path);
    }
    return paths;
}

void gate_settings_judge_asking(const json_t *settings, const GateRequest *request,
                                const Approvals *approvals, GateResult *result)
{
    gate_settings_judge(settings, request, result);
    json_t *ask = json_object_get(settings, "ask");
    /* If the report omits findings, the person could not be shown all that they would approve. */
    if (!approvals || !ask || result->verdict != GATE_REFUSE ||
        json_object_get(result->report, "omitted"))
        return;
    /* A second verdict, with the "ask" paths exempt, shows whether they are the only objection. */
    g_autoptr(json_t) lifted = json_deep_copy(settings), paths = paths_of(result->report);
    json_array_extend(json_object_get(lifted, "unprotect"), ask);
    json_object_del(lifted, "ask");
    g_autofree char *dir = g_build_filename(request->scratch_dir, "again", NULL);
    GateRequest again = *request;
    again.scratch_dir = dir;
    again.clean_pack_fd = -1; /* the first check has written the pack */
    g_auto(GateResult) second = {0};
    if (g_mkdir_with_parents(dir, 0700) == 0)
        gate_settings_judge(lifted, &again, &second);
    g_auto(GStrv) names = json_to_strv(paths);
    g_autofree char *list = g_strjoinv("\n", names),
                    *what =
                        g_strconcat("change protected paths, in the commit ", request->tip, NULL);
    if (second.verdict != GATE_PASS ||
        !approval_await(approvals, "path", what, list, request->stop_fd, NULL))
        return;
    json_object_set(second.report, "approved", paths);
    gate_result_clear(result);
    *result = second;
    second = (GateResult){0};
}
