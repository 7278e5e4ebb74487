#include "run/plan/continuation.h"

#include "base/file.h"
#include "base/tree.h"
#include "cache/mirror.h"
#include "change/commits/change_set.h"
#include "policy/config/profile.h"
#include "run/plan/run_policy.h"
#include "state/ledger.h"
#include "state/record.h"
#include "state/undo_log.h"

static bool is_there(const json_t *record, const char *dir)
{
    const char *path = json_get_string(json_object_get(record, "repository"), "path");
    return json_object_get(record, "limits") && !json_get_string(record, "purpose") &&
           (dir && path ? path_is_within(dir, path) : !dir && !path);
}

static bool check_is_fit(const json_t *record, GError **error)
{
    const char *id = json_get_string(record, "id");
    if (record_is_open_thread(record))
        return true;
    if (record_status_is(record, STATUS_RUNNING))
        return fail(error, "run %s is still going", id);
    if (json_object_get(record, "parts"))
        return fail(error, "run %s had several repositories, so it cannot be continued", id);
    return !json_get_string(record, "kept_files") ||
           fail(error, "the work of run %s is unchecked; first: postern recover %s", id, id);
}

json_t *continuation_find(const char *state, const RunOptions *options, GError **error)
{
    g_autoptr(Config) config = operator_config_load(options->config_path, options->settings, error);
    g_autoptr(json_t) settings = config ? forge_settings(config, NULL) : NULL;
    const char *host = forge_host(&(Forge){settings});
    g_autofree char *dir = NULL, *url = NULL;
    if (!config || (options->repos && !profile_repository_is(config, "none") &&
                    !mirror_locate(options->repos[0], host, &dir, &url, error)))
        return NULL;
    if (url)
        dir = mirror_path(state, host, url);
    g_auto(GStrv) ids = state_list(state, "runs");
    for (char **id = ids; *id; id++) {
        g_autoptr(json_t) record = record_load(state, *id, NULL);
        if (is_there(record, dir))
            return check_is_fit(record, error) ? g_steal_pointer(&record) : NULL;
    }
    error_set(error, "there is no run here to continue");
    return NULL;
}

const json_t *continuation_repository(const json_t *earlier)
{
    return json_get_string(earlier, "tip") && !json_get_string(earlier, "applied")
               ? json_object_get(earlier, "repository")
               : NULL;
}

static json_t *last_accepted(const json_t *earlier)
{
    const json_t *pushes = json_object_get(json_object_get(earlier, "publication"), "pushes");
    for (size_t i = json_array_size(pushes); i-- > 0;)
        if (ledger_outcome_is(json_array_get(pushes, i), OUTCOME_ACCEPTED))
            return json_array_get(pushes, i);
    return NULL;
}

const char *continuation_branch(const json_t *earlier)
{
    return continuation_repository(earlier) ? json_get_string(last_accepted(earlier), "branch")
                                            : NULL;
}

/* Its change and history may hold the secrets that it could read, and the gate looks only for those
 * of the policy. */
static bool check_variables(const json_t *earlier, const Policy *policy, GError **error)
{
    g_auto(GStrv) names = json_to_strv(json_object_get(earlier, "exposed_variables"));
    for (char **name = names; *name; name++)
        if (!secret_list_find(policy->secrets, *name))
            return fail(error, "run %s could read $%s, which the gate must go on looking for; %s",
                        json_get_string(earlier, "id"), *name,
                        config_warrant(policy->config)
                            ? "store it again, or publish the thread and stop it"
                            : "set it, and pass it again");
    return true;
}

static bool check_pushing(const json_t *earlier, const Policy *policy, GError **error)
{
    return !policy->access->branch ||
           !json_is_true(json_object_get(json_object_get(earlier, "repository"), "dirty")) ||
           fail(error, "run %s had your uncommitted work, so what continues it cannot push",
                json_get_string(earlier, "id"));
}

/* The shell that wakes a thread may lack the variables of the one that made it. */
static bool check_gateways(const json_t *record, const Policy *policy, GError **error)
{
    const json_t *before = json_object_get(json_object_get(record, "policy"), "gateways");
    for (size_t i = 0; !config_warrant(policy->config) && i < json_array_size(before); i++) {
        const json_t *gateway = json_array_get(before, i);
        BaseUrl url;
        if (base_url_parse(json_get_text(gateway, "url"), &url, NULL) &&
            !egress_gateway_at(policy->egress, &url.inside.host, url.inside.port))
            return fail(error, "thread %s used the gateway %s, from %s; set that and its key again",
                        json_get_string(record, "id"), json_get_text(gateway, "url"),
                        json_get_text(gateway, "origin"));
    }
    return true;
}

bool continuation_check_waking(const json_t *record, const Policy *policy, GError **error)
{
    return check_variables(record, policy, error) && check_pushing(record, policy, error) &&
           check_gateways(record, policy, error);
}

bool continuation_take_over(const char *state, const json_t *earlier, json_t *record,
                            const Policy *policy, const Workspace *workspace, GError **error)
{
    const char *id = json_get_string(record, "id");
    if (!check_variables(earlier, policy, error))
        return false;
    if (!continuation_repository(earlier))
        return true;
    if (!check_pushing(earlier, policy, error))
        return false;
    g_autofree char *pack = state_run_path(state, json_get_string(earlier, "id"), RUN_PACK);
    g_autofree char *subject =
        g_strconcat(CHANGE_SET_LEFTOVER_MESSAGE, json_get_string(earlier, "id"), NULL);
    if (!workspace_restore(workspace, pack, json_get_string(earlier, "tip"), subject, error))
        return fail_prefix(error,
                           "cannot restore the change of run %s: ", json_get_string(earlier, "id"));
    for (const char *const *key = GIT_ARGS("upstreams", "set_aside"); *key; key++)
        json_object_set_new(record, *key, json_deep_copy(json_object_get(earlier, *key)));
    json_t *pushed = last_accepted(earlier);
    g_autofree char *dir = state_run_path(state, id, NULL);
    g_autoptr(json_t) ledger =
        pushed ? json_pack("{s:{s:O}, s:[O], s:[]}", "wanted", "branch",
                           json_object_get(pushed, "branch"), "pushes", pushed, "writes")
               : NULL;
    return file_make_dirs(dir, error) && undo_log_inherit(state, earlier, record, error) &&
           (!ledger || ledger_save(state, id, ledger, error));
}
