/* `postern allow`: adds a network rule to a live run or a thread, and to the user's config. */
#include "base/channel.h"
#include "base/fd.h"
#include "cli/chosen_run.h"
#include "cli/commands.h"
#include "cli/live_run.h"
#include "policy/egress/host_rule.h"
#include "policy/egress/late_rule.h"
#include "state/config_save.h"
#include "state/late_rules.h"
#include "state/operator_config.h"
#include "state/record_file.h"
#include "state/run_connection.h"
#include "term/print.h"

/* Makes the supervisor's checks on the policy in the record. Sets *caveat as late_rule_caveat()
 * does. */
static bool check(const Record *record, const Setting *rule, char **caveat, GError **error)
{
    g_autoptr(json_t) asked = json_pack("{s:O?, s:[], s:[], s:[]}", "allow", record->asks,
                                        "credentials", "connect_to", "tunnels");
    g_autoptr(Egress) egress = egress_from_json(record->policy, error);
    g_autoptr(Egress) asks = egress ? egress_from_json(asked, error) : NULL;
    LateRuleTarget target = {egress, asks, json_get_text(record->access, "github_host"),
                             isolation_from_json(record->isolation),
                             record_status_is(record, STATUS_RUNNING)};
    g_autoptr(Egress) widened = asks ? late_rule_try(&target, rule, error) : NULL;
    *caveat = widened ? late_rule_caveat(&target, rule) : NULL;
    return widened != NULL;
}

/* Has the supervisor grant the rule now. Returns the words that say when the rule holds. */
static const char *await_grant(const char *state, const Record *record, const char *text,
                               GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *request = json_pack("{s:s, s:o}", "type", LATE_RULES_REQUEST, "rule", json_text(text));
    g_autoptr(json_t) answer = run_ask(state, record->id, request, &cause);
    if (answer)
        return channel_message_is(answer, RUN_ANSWER_SUSPENDED)
                   ? "is suspended; when it goes on, it can reach"
                   : "can now reach";
    if (cause->code == ERROR_BUSY)
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (record_is_thread(record))
        return "is idle; when it wakes, it can reach";
    else
        error_set_as(ERROR_BUSY, error, "it has just ended");
    return NULL;
}

static bool give(const char *state, const Record *record, const Setting *rule, GError **error)
{
    if (record_has_ended(record))
        return fail(error, "it has ended; give --allow to the next run");
    g_autoptr(GError) cause = NULL;
    AUTO_CLOSE int file = late_rules_open(state, record->id, false, &cause);
    if (file < 0)
        return fail(error, "%s",
                    cause->code != ENOENT ? cause->message
                                          : "its policy is fixed, because it is a server's run, a "
                                            "setup or a review, or an earlier Postern started it");
    g_autofree char *text = host_rule_print(rule), *caveat = NULL;
    bool has_it = g_strv_contains((const char *const *)record->allowed_later, text);
    if (!has_it && (!check(record, rule, &caveat, error) || !late_rules_add(file, text, error)))
        return false;
    const char *when = await_grant(state, record, text, error);
    if (when)
        term_say("%s %s %s %s%s%s", record_is_thread(record) ? "thread" : "run", record->id, when,
                 text, caveat ? "\n" : "", caveat ?: "");
    return when != NULL;
}

static bool save(const char *config_path, const Setting *rule)
{
    g_autofree char *path = operator_config_path(config_path), *text = host_rule_print(rule);
    g_autoptr(GError) error = NULL;
    bool is_new = false;
    if (!config_save_rule(config_path, rule, &is_new, &error))
        term_say("the rule is not saved: %s", error->message);
    else
        term_say(is_new ? "saved %s in %s, for later runs" : "%s is already in %s", text, path);
    return !error;
}

/* Leaves run->record NULL if the rule is only to be saved. On failure, prints the reason. */
static bool choose_run(ChosenRun *run, const char *word, bool saves)
{
    g_autoptr(GError) error = NULL;
    if (word && !chosen_run_find(run, word))
        return false;
    if (!word) {
        progress_init(&run->progress, false);
        if (!(run->state = progress_open_state(&run->progress)))
            return false;
        run->record = live_run_find(run->state, !saves, &error);
    }
    if (run->record && run->record->part_of) {
        g_autoptr(Record) part = run->record;
        run->record = record_load(run->state, part->part_of, &error);
    }
    bool is_none = error && error->code == ERROR_NOT_FOUND;
    if (!error || (is_none && saves))
        return true;
    term_say("%s%s", error->message, is_none ? "\nto allow it in later runs, add --save" : "");
    return false;
}

int command_allow(char ***argv)
{
    gboolean saves = FALSE;
    g_autofree char *config_path = NULL;
    const GOptionEntry entries[] = {{"save", 0, 0, G_OPTION_ARG_NONE, &saves,
                                     "Also add the rule to your config, for later runs"},
                                    {"config", 0, 0, G_OPTION_ARG_FILENAME, &config_path,
                                     "The config file to save it in", "FILE"},
                                    {NULL}};
    if (!command_parse(argv, "HOST [RUN]",
                       "Lets a live run or a thread reach HOST, which is written as for --allow.\n"
                       "With no RUN, it is the one that is live in this repository.",
                       entries))
        return EXIT_USAGE;
    const char *host = (*argv)[1];
    if (!host || g_strv_length(*argv) > 3 || (config_path && !saves)) {
        term_say(config_path && !saves
                     ? "--config names the file for --save; add --save, or leave it out"
                     : "give one host, and at most one run: postern allow HOST [RUN]");
        return EXIT_USAGE;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Setting) rule = late_rule_parse(host, NULL, &error);
    if (!rule)
        term_say("%s", error->message);
    g_auto(ChosenRun) run = {.as_stored = true};
    if (!rule || !choose_run(&run, (*argv)[2], saves))
        return EXIT_USAGE;
    if (run.record && !give(run.state, run.record, rule, &error))
        term_say("run %s cannot be given that rule: %s", run.record->id, error->message);
    /* A rule that only this sandbox cannot take is still good for later runs. */
    bool is_sound = !error || error->code == ERROR_BUSY;
    if (saves && !is_sound)
        term_say("the rule is not saved");
    return (saves && is_sound && !save(config_path, rule)) || error ? 1 : 0;
}
