/* `postern resume`: follows up a run with the options that it had, and with the command that makes
 * its agent continue the conversation. */
#include "change/conversation.h"
#include "change/recovery.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/run_table.h"
#include "cli/runs/cmd_run.h"
#include "model/exit_codes.h"
#include "policy/agents/agent_command.h"
#include "policy/agents/preset.h"
#include "run/plan/continuation.h"
#include "run/plan/conversation_search.h"
#include "run/plan/saved_options.h"
#include "state/operator_config.h"
#include "state/record_file.h"
#include "state/run_lookup.h"
#include "term/option_flags.h"
#include "term/print.h"
#include "term/question.h"

#include <unistd.h>

enum {
    CHOICES_MAX = 20,
    CHAIN_MAX = 1000, /* runs that are looked at for the one that had the agent */
};

/* Returns the index of the user's choice, or -1. */
static int ask_which(const GPtrArray *choices)
{
    term_print(stderr, STYLE_PLAIN, "    ");
    run_table_print_head(stderr, false);
    for (guint i = 0; i < choices->len; i++) {
        term_print(stderr, STYLE_COMMAND, "%2u  ", i + 1);
        run_table_print_row(stderr, choices->pdata[i], false);
    }
    return question_ask_for_number("Resume which?", (int)choices->len) - 1;
}

static char *choose_run(const char *state, GError **error)
{
    bool asks = isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
    g_auto(RunScope) scope = run_scope_here();
    g_autoptr(GPtrArray) choices = conversation_search(
        state, &(ConversationQuery){scope.top, .count_max = asks ? CHOICES_MAX : 1});
    if (choices->len == 0) {
        error_set(error, "no run here has a conversation to resume; `postern ls --all` lists the "
                         "runs of other repositories");
        return NULL;
    }
    int chosen = asks ? ask_which(choices) : 0;
    if (chosen < 0)
        error_set(error, "no run was chosen");
    return chosen < 0 ? NULL : g_strdup(((const Record *)choices->pdata[chosen])->id);
}

/* `word` is NULL if the user named no run. */
static Record *load_run(const char *state, const char *word, const Observer *observer,
                        GError **error)
{
    g_autofree char *id = word ? run_lookup(state, word, error) : choose_run(state, error);
    g_autoptr(Record) record = id && recovery_finish(state, id, observer, NULL, error)
                                   ? record_load(state, id, error)
                                   : NULL;
    return record && continuation_check(record, error) ? g_steal_pointer(&record) : NULL;
}

static bool fail_without_conversation(const Record *run, GError **error)
{
    return fail(error,
                "run %s has no conversation that Postern can resume\n"
                "to go on with its files: postern run --continue=%s -- COMMAND",
                run->id, run->name ?: run->id);
}

/* Adds each of `words` that is not yet in the list of `option`. */
static void add_to_list(const RunOption *option, json_t *request, const json_t *words)
{
    for (size_t i = 0; i < json_array_size(words); i++) {
        json_t *word = json_array_get(words, i);
        if (!run_option_get(option, request))
            run_option_set(option, request, json_array());
        if (!json_has_string(run_option_get(option, request), json_string_value(word)))
            json_array_append(run_option_get(option, request), word);
    }
}

/* Returns the run whose agent and options are resumed. That is `run`, unless it is a follow-up that
 * did not start the agent, and so stored no options. Adds to `hosts` what the user allowed while
 * those runs were live. */
static Record *find_agents_run(const char *state, const Record *run, json_t *hosts, GError **error)
{
    g_autoptr(Record) record = record_copy(run);
    for (int i = 0; record && record->resumable && i < CHAIN_MAX; i++) {
        for (char **host = record->allowed_later; *host; host++)
            json_array_append_new(hosts, json_string(*host));
        if (record->agent && saved_options_exist(state, record->id))
            return g_steal_pointer(&record);
        g_autoptr(Record) later = g_steal_pointer(&record);
        record = later->continues ? record_load(state, later->continues, NULL) : NULL;
    }
    fail_without_conversation(run, error);
    return NULL;
}

/* Paths in the options are relative to the directory that the run was started in. */
static bool enter_directory(const char *cwd, GError **error)
{
    return (chdir(cwd) == 0 && g_setenv("PWD", cwd, TRUE)) ||
           fail_errno(error, "cannot go to %s, where the run was started", cwd);
}

static void add_typed_options(json_t *request, const json_t *typed)
{
    for (const RunOption *option = run_options; option < run_options + run_option_count; option++) {
        json_t *value = option->forms & FORM_RESUME ? run_option_get(option, typed) : NULL;
        json_t *before = run_option_get(option, request);
        if (json_is_array(value) && before)
            json_array_extend(before, value);
        else if (value)
            run_option_set(option, request, json_incref(value));
    }
}

/* `run` has the conversation, and `agents_run` is from find_agents_run(). */
static char **make_command(const char *state, const Record *run, const Record *agents_run,
                           const RunSpec *spec, char *const *more, GError **error)
{
    g_autoptr(Config) config = operator_config_load(spec->config_path, spec->settings, error);
    g_autoptr(Preset) preset = config ? preset_named(config, agents_run->agent, error) : NULL;
    if (!preset)
        return NULL;
    g_autofree char *session = conversation_newest_session(state, run->id, preset->spec);
    g_autoptr(GPtrArray) dropped = g_ptr_array_new_with_free_func(g_free);
    Resumption resumption = {agents_run->command, more, session,
                             isatty(STDIN_FILENO) && isatty(STDOUT_FILENO), dropped};
    char **command = json_object_get(preset->spec, "resume") &&
                             conversation_is_named(state, run->id, preset->spec, "")
                         ? agent_command_resume(preset->spec, &resumption)
                         : NULL;
    if (!command)
        fail_without_conversation(run, error);
    for (guint i = 0; i < dropped->len; i++)
        term_say("%s is not passed to the agent again, because it held a secret; give it after --",
                 (char *)dropped->pdata[i]);
    return command;
}

/* `typed` is the request made of this command's own options, and `more` is for the agent. */
static bool make_spec(const char *state, const Record *run, const json_t *typed, char *const *more,
                      RunSpec *spec, GError **error)
{
    g_autoptr(json_t) hosts = json_array();
    g_autoptr(Record) agents_run = find_agents_run(state, run, hosts, error);
    g_auto(SavedOptions) saved = {0};
    if (!agents_run || !saved_options_load(state, agents_run->id, FORM_RUN, &saved, error) ||
        !enter_directory(saved.cwd, error))
        return false;
    /* A thread that is still open keeps what was allowed itself, and takes no new option. */
    if (!record_is_open_thread(run))
        add_to_list(run_option_find("allow", FORM_RUN), saved.request, hosts);
    /* The run's change decides where the files start from. */
    if (run->tip)
        json_object_del(saved.request, "ref");
    /* An undo ends --live for good, and so does another way to take the change. */
    if (!agents_run->sync.live || json_object_get(typed, "apply") ||
        json_object_get(typed, "commits") || json_object_get(typed, "branch"))
        json_object_del(saved.request, "live");
    add_typed_options(saved.request, typed);
    if (!run_spec_read(spec, saved.request, FORM_RUN, error))
        return false;
    spec->continues = true;
    spec->attended = isatty(STDIN_FILENO);
    spec->starts_agent = saved.starts_agent;
    g_strfreev(spec->command);
    spec->command = make_command(state, run, agents_run, spec, more, error);
    return spec->command != NULL;
}

int command_resume(char ***argv)
{
    g_auto(GStrv) more = command_take_rest(*argv) ?: g_new0(char *, 1);
    g_autoptr(OptionFlags) flags = option_flags_new(FORM_RESUME, NULL);
    if (!command_parse(argv, "[RUN] [-- ARG...]",
                       "Goes on with a run's conversation, with the same agent, options and files. "
                       "Each ARG goes to the agent.",
                       option_flags_entries(flags)))
        return EXIT_FAILED;
    if (g_strv_length(*argv) > 2) {
        term_say("`postern resume` takes only one run; arguments for the agent go after `--`");
        return EXIT_FAILED;
    }
    Progress progress;
    progress_init(&progress, false);
    g_autofree char *state = progress_open_state(&progress);
    if (!state)
        return EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    g_auto(RunSpec) typed = {0};
    g_auto(RunSpec) spec = {0};
    g_autoptr(Record) run = option_flags_read(flags, NULL, &typed, &error)
                                ? load_run(state, (*argv)[1], &progress.observer, &error)
                                : NULL;
    if (!run || !make_spec(state, run, typed.request, more, &spec, &error)) {
        term_say("%s", error->message);
        return EXIT_FAILED;
    }
    observer_say(&progress.observer, NOTICE_INFO, "resuming %s", run->name ?: run->id);
    return run_and_report(&spec, run);
}
