#include "run/plan/continuation.h"

#include "base/file.h"
#include "cache/mirror.h"
#include "change/commits/change_set.h"
#include "policy/agents/agent_command.h"
#include "policy/agents/preset.h"
#include "policy/config/profile.h"
#include "run/plan/conversation_search.h"
#include "state/ledger.h"
#include "state/operator_config.h"
#include "state/record_file.h"
#include "state/run_lookup.h"
#include "state/undo_log.h"

bool continuation_check(const Record *record, GError **error)
{
    const char *id = record->id;
    if (record->purpose != PURPOSE_USERS || record->part_of || !record->limits)
        return fail(error, "run %s %s, so it cannot be continued", id,
                    record->purpose != PURPOSE_USERS ? "is one that Postern started for itself"
                    : record->part_of                ? "is a part of another run"
                                                     : "never started");
    if (record_is_open_thread(record))
        return true;
    if (record_status_is(record, STATUS_RUNNING))
        return fail(error, "run %s is still going; wait for it to end before you continue it", id);
    if (record->parts[0])
        return fail(error, "run %s had several repositories, so it cannot be continued", id);
    return !record->unchecked_dir || fail(error,
                                          "cannot continue run %s, because the gate has not "
                                          "checked its work; first run: postern recover %s",
                                          id, id);
}

/* Sets *dir to a directory in the repository that `spec` names, or to NULL if it names none. */
static bool locate(const char *state, const RunSpec *spec, const Config *config, char **dir,
                   GError **error)
{
    g_autoptr(json_t) settings = forge_settings(config, NULL);
    const char *host = forge_host(&(Forge){settings});
    g_autofree char *url = NULL;
    if (spec->repos && !profile_repository_is(config, "none") &&
        !mirror_locate(spec->repos[0], host, dir, &url, error))
        return false;
    if (url)
        *dir = mirror_path(state, host, url);
    return true;
}

static Record *find_named(const char *state, const char *word, const char *dir, GError **error)
{
    g_autofree char *id = run_lookup(state, word, error);
    g_autoptr(Record) record = id ? record_load(state, id, error) : NULL;
    if (!record || !continuation_check(record, error))
        return NULL;
    if (run_started_in(record, dir))
        return g_steal_pointer(&record);
    const char *repository = record_repository_name(record);
    error_set(error, "run %s was on %s; to continue it, %s", id, repository ?: "no repository",
              repository ? "go there or give --repo" : "add --no-repo");
    return NULL;
}

static Record *find_newest(const char *state, const char *dir, GError **error)
{
    g_auto(GStrv) ids = state_list(state, "runs");
    for (char **id = ids; *id; id++) {
        g_autoptr(Record) record = record_load(state, *id, NULL);
        if (record && run_started_in(record, dir))
            return g_steal_pointer(&record);
    }
    error_set(error, "there is no run here to continue; leave out --continue to start a new one");
    return NULL;
}

static Record *find_by_conversation(const char *state, const ConversationQuery *query,
                                    const char *agent, const Observer *observer)
{
    g_autoptr(GPtrArray) found = conversation_search(state, query);
    if (found->len == 0) {
        observer_say(observer, NOTICE_INFO, "no run here has %s conversation with %s",
                     query->session ? "that" : "a", agent);
        return NULL;
    }
    Record *record = g_ptr_array_steal_index(found, 0);
    observer_say(observer, NOTICE_INFO, "going on from run %s, which has the conversation",
                 record->name ?: record->id);
    return record;
}

bool continuation_find(const char *state, const RunSpec *spec, const Observer *observer,
                       Record **earlier, GError **error)
{
    bool may_resume =
        spec->command[1] && !spec->ref && !spec->project && !(spec->repos && spec->repos[1]);
    if (!spec->continues && !may_resume)
        return true;
    g_autoptr(Config) config = operator_config_load(spec->config_path, spec->settings, error);
    if (!config)
        return false;
    g_autofree char *agent = may_resume ? preset_detect(config, spec->command) : NULL;
    g_autoptr(Preset) preset = agent ? preset_named(config, agent, NULL) : NULL;
    AgentCommand command =
        preset ? agent_command_read(preset->spec, spec->command) : (AgentCommand){0};
    if (!spec->continues && !command.resumes)
        return true;
    g_autofree char *dir = NULL;
    if (!locate(state, spec, config, &dir, error))
        return false;
    if (spec->continued && !g_str_equal(spec->continued, "last"))
        return (*earlier = find_named(state, spec->continued, dir, error)) != NULL;
    g_autoptr(Record) record = NULL;
    if (preset && command.resumes)
        record = find_by_conversation(
            state, &(ConversationQuery){dir, preset->spec, command.session, 1}, agent, observer);
    if ((!record && spec->continues && !(record = find_newest(state, dir, error))) ||
        (record && !continuation_check(record, error)))
        return false;
    *earlier = g_steal_pointer(&record);
    return true;
}

const RunRepository *continuation_repository(const Record *earlier)
{
    return earlier && earlier->tip && !earlier->applied ? &earlier->repository : NULL;
}

static json_t *last_accepted_push(const Record *earlier)
{
    const json_t *pushes = json_object_get(earlier->publication, "pushes");
    for (size_t i = json_array_size(pushes); i-- > 0;)
        if (effect_outcome(json_array_get(pushes, i)) == OUTCOME_ACCEPTED)
            return json_array_get(pushes, i);
    return NULL;
}

const char *continuation_branch(const Record *earlier)
{
    return continuation_repository(earlier) ? json_get_string(last_accepted_push(earlier), "branch")
                                            : NULL;
}

/* The earlier run's change and the agent's history may hold the secrets that it could read, and the
 * gate looks only for the secrets of the current policy. */
static bool check_variables(const Record *earlier, const Policy *policy,
                            const CredentialSource *credentials, GError **error)
{
    for (char **name = earlier->exposed_variables; *name; name++)
        if (!secret_list_find(policy->secrets, *name))
            return fail(error,
                        "run %s could read the secret $%s, so the gate needs its value to check "
                        "the run's work; %s",
                        earlier->id, *name,
                        !credentials->is_personal
                            ? "store that secret again, or publish the thread and stop it"
                            : "set that variable, and pass it again");
    return true;
}

static bool check_pushing(const Record *earlier, const Policy *policy, GError **error)
{
    return !policy->access->branch || !earlier->repository.dirty ||
           fail(error,
                "run %s started with your uncommitted work, which must not be pushed; continue it "
                "without permission to push, or start a new run",
                earlier->id);
}

/* The shell that resumes a thread may lack the variables of the shell that created it. */
static bool check_gateways(const Record *record, const Policy *policy, GError **error)
{
    const json_t *before = json_object_get(record->policy, "gateways");
    for (size_t i = 0; i < json_array_size(before); i++) {
        const json_t *gateway = json_array_get(before, i);
        BaseUrl url;
        if (base_url_parse(json_get_text(gateway, "url"), &url, NULL) &&
            !egress_gateway_at(policy->egress, &url.inside.host, url.inside.port))
            return fail(error,
                        "thread %s used the gateway %s, which came from %s and is no longer set; "
                        "set that URL and its API key again",
                        record->id, json_get_text(gateway, "url"),
                        json_get_text(gateway, "origin"));
    }
    return true;
}

bool continuation_check_waking(const Record *record, const Policy *policy,
                               const CredentialSource *credentials, GError **error)
{
    return check_variables(record, policy, credentials, error) &&
           check_pushing(record, policy, error) &&
           (!credentials->is_personal || check_gateways(record, policy, error));
}

bool continuation_take_over(const char *state, const Launch *launch, Record *record,
                            const Policy *policy, const Workspace *workspace, GError **error)
{
    const char *id = record->id;
    const Record *earlier = launch->earlier;
    if (!check_variables(earlier, policy, launch->credentials, error))
        return false;
    if (!continuation_repository(earlier))
        return true;
    if (!check_pushing(earlier, policy, error))
        return false;
    g_autofree char *pack = state_run_path(state, earlier->id, RUN_PACK);
    g_autofree char *subject = g_strconcat(CHANGE_SET_LEFTOVER_MESSAGE, earlier->id, NULL);
    if (!workspace_restore(workspace, pack, earlier->tip, subject, error))
        return fail_prefix(error, "cannot restore the change of run %s: ", earlier->id);
    for (char **commit = earlier->upstreams; *commit; commit++)
        codec_add_text(&record->upstreams, *commit);
    record->set_aside = earlier->set_aside;
    for (char **path = earlier->sync.mixed; *path; path++)
        codec_add_text(&record->sync.mixed, *path);
    codec_set_text(&record->sync.time, earlier->sync.time);
    codec_set_text(&record->sync.earlier, earlier->sync.earlier);
    codec_set_text(&record->sync.withdrawn, earlier->sync.withdrawn);
    json_t *pushed = last_accepted_push(earlier);
    g_autofree char *dir = state_run_path(state, id, NULL);
    g_autoptr(json_t) ledger =
        pushed ? json_pack("{s:{s:O}, s:[O], s:[]}", "wanted", "branch",
                           json_object_get(pushed, "branch"), "pushes", pushed, "writes")
               : NULL;
    return file_make_dirs(dir, error) && undo_log_inherit(state, earlier, record, error) &&
           (!ledger || ledger_save(state, id, ledger, error));
}
