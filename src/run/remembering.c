#include "run/remembering.h"

#include "base/text.h"
#include "base/tree.h"
#include "cache/installed.h"
#include "change/conversation.h"
#include "policy/agents/agent_command.h"
#include "policy/config/profile.h"
#include "run/plan/saved_options.h"
#include "state/output_log.h"
#include "state/run_names.h"

#include <fcntl.h>

enum {
    PROMPT_CHARACTERS_MAX = 200
};

/* Whether a person started the run on this machine. */
static bool is_local(const Run *run)
{
    return !run->launch->assignment && !launch_is_internal(run->launch);
}

static const char *inherited_name(const Run *run)
{
    return run->launch->earlier ? run->launch->earlier->name : NULL;
}

static bool check_name(const Run *run, GError **error)
{
    const char *name = run->launch->spec.name;
    if (!name || g_strcmp0(name, inherited_name(run)) == 0)
        return true;
    g_autofree char *shown = output_log_redact(run->policy->secrets, name);
    if (!g_str_equal(shown, name))
        return fail(error, "--name has the value of a secret in it; choose another name");
    return run_name_check(name, error) && run_name_check_free(run->state, name, error);
}

static Installation installation_of(const Run *run)
{
    return (Installation){part_at(run, 0)->workspace, run->record->setup, run->scratch->path};
}

/* The earlier run may have read private registries. */
static bool may_take_dependencies(const Run *run)
{
    return is_local(run) && run->launch->earlier && part_at(run, 0)->workspace &&
           !profile_is_public_or_review(run->policy->config);
}

static void take_dependencies(const Run *run)
{
    const Record *earlier = run->launch->earlier;
    Installation here = installation_of(run);
    g_autoptr(GPtrArray) taken = installed_take(run->state, earlier, &here);
    for (guint i = 0; i < taken->len; i++) {
        g_autofree char *path = text_safe(taken->pdata[i], TEXT_ONE_LINE);
        policy_note(run->policy->brought, "what run %s installed in %s", earlier->id, path);
    }
}

bool remembering_prepare(Run *run, GError **error)
{
    const Record *earlier = run->launch->earlier;
    if (!check_name(run, error) ||
        (earlier &&
         !conversation_copy(run->state, earlier->id, run->record->id, &run->identity, error)))
        return false;
    if (may_take_dependencies(run))
        take_dependencies(run);
    return true;
}

/* The record's command has no secret left in it. */
static void note_prompt(Record *record, const json_t *preset, const Record *earlier)
{
    AgentCommand command = agent_command_read(preset, record->command);
    const char *prompt = command.prompt ?: command.resumes && earlier ? earlier->prompt : NULL;
    if (!prompt)
        return;
    g_autofree char *valid = g_utf8_make_valid(prompt, -1);
    if (g_utf8_strlen(valid, -1) > PROMPT_CHARACTERS_MAX)
        *g_utf8_offset_to_pointer(valid, PROMPT_CHARACTERS_MAX) = '\0';
    codec_set_text(&record->prompt, valid);
}

static const json_t *preset_of(const Run *run)
{
    return run->policy->agent ? run->policy->agent->spec : NULL;
}

/* Whether the run only passes an earlier conversation on, as a follow-up that runs the tests does.
 * Such a run may still have an agent, from the config. */
static bool passes_conversation_on(const Run *run)
{
    const Launch *launch = run->launch;
    return launch->earlier && launch->earlier->resumable &&
           !config_get(launch->spec.settings, KEY_AGENT) &&
           agent_command_read(preset_of(run), launch->spec.command).program_words == 0;
}

static bool has_resumable_agent(const Run *run)
{
    return json_object_get(preset_of(run), "resume") && run->parts->len == 1 &&
           !passes_conversation_on(run);
}

bool remembering_store_request(Run *run, GPtrArray *to_seal, GError **error)
{
    const Launch *launch = run->launch;
    const json_t *preset = preset_of(run);
    bool is_thread = launch_is_thread(launch);
    if (!is_local(run))
        return true;
    if (preset)
        note_prompt(run->record, preset, launch->earlier);
    return (!is_thread && !has_resumable_agent(run)) ||
           saved_options_store(run->state, run->record->id, &launch->spec, is_thread, to_seal,
                               error);
}

bool remembering_start(Run *run, GError **error)
{
    if (!is_local(run))
        return true;
    run->record->resumable = has_resumable_agent(run) || passes_conversation_on(run);
    if (run->record->name)
        return true;
    g_autofree char *name = run_name_give(run->state, run->record->id, run->launch->spec.name,
                                          inherited_name(run), error);
    codec_set_text(&run->record->name, name);
    return name != NULL;
}

void remembering_finish(const Run *run)
{
    Installation here = installation_of(run);
    if (run->started)
        installed_keep(run->state, run->record, &here);
    else if (may_take_dependencies(run))
        installed_give_back(run->state, run->launch->earlier, &here);
    if (!run->started && run->launch->earlier && is_local(run)) {
        g_autofree char *copy = state_run_path(run->state, run->record->id, RUN_HISTORY);
        tree_remove(AT_FDCWD, copy, NULL);
    }
}
