/* `postern thread new`, `exec`, `ls` and `stop`. A thread is a sandbox that keeps running, so
 * that several commands can run in it. */
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/thread_start.h"
#include "model/exit_codes.h"
#include "state/record_file.h"
#include "state/run_lookup.h"
#include "state/state.h"
#include "summary/summary.h"
#include "term/layout.h"
#include "term/print.h"
#include "thread/thread.h"

static int make(char ***argv)
{
    g_auto(GStrv) arguments = g_strdupv(*argv);
    g_auto(RunSpec) spec = {0};
    if (!run_flags_parse(argv, FORM_THREAD, &spec))
        return EXIT_FAILED;
    Progress progress;
    progress_init(&progress, spec.quiet);
    g_autofree char *state = progress_open_state(&progress);
    g_autofree char *id = state ? thread_start_new(state, arguments) : NULL;
    return id && puts(id) >= 0 ? 0 : EXIT_FAILED;
}

static bool is_open(const char *state, const char *id)
{
    g_autoptr(Record) record = record_load(state, id, NULL);
    return record_is_open_thread(record);
}

/* Returns the id of the thread that `word` names, or NULL after printing the reason. "last"
 * prefers the newest thread that has not been stopped. A whole id needs no search, so that a
 * command costs the same however many runs there are. */
static char *find(const char *state, const char *word)
{
    g_autoptr(GError) error = NULL;
    if (state_is_id(word)) {
        g_autofree char *dir = state_run_path(state, word, NULL);
        if (g_file_test(dir, G_FILE_TEST_EXISTS))
            return g_strdup(word);
    }
    g_auto(GStrv) ids = state_list(state, "scratch");
    for (char **id = ids; g_str_equal(word, "last") && *id; id++)
        if (is_open(state, *id))
            return g_strdup(*id);
    char *id = run_lookup(state, word, &error);
    if (error)
        term_say("%s", error->message);
    return id;
}

static int execute(char ***argv)
{
    if (!command_parse(argv, "THREAD -- COMMAND...",
                       "Runs a command in the thread. An idle thread is woken first.",
                       (GOptionEntry[]){{NULL}}))
        return EXIT_FAILED;
    char **command = *argv + MIN(g_strv_length(*argv), 2);
    command += g_strcmp0(*command, "--") == 0;
    if (!(*argv)[1] || !*command || **command == '-') {
        term_say("usage: postern thread exec THREAD -- COMMAND...");
        return EXIT_FAILED;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *state = state_dir(&error), *id = state ? find(state, (*argv)[1]) : NULL;
    if (error)
        term_say("%s", error->message);
    return id ? thread_start_command(state, id, command) : EXIT_FAILED;
}

static int list(char ***argv)
{
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &as_json,
                                     "Print the threads' records as a JSON array", NULL},
                                    {NULL}};
    Progress progress;
    progress_init(&progress, false);
    g_autofree char *state = command_parse(argv, "", "Lists the threads, newest first.", entries)
                                 ? progress_open_state(&progress)
                                 : NULL;
    if (!state)
        return EXIT_USAGE;
    g_auto(GStrv) ids = state_list(state, "scratch");
    g_autoptr(json_t) records = json_array();
    for (char **id = ids; *id; id++) {
        g_autoptr(Record) record = record_load(state, *id, NULL);
        if (!record_is_open_thread(record))
            continue;
        json_array_append_new(records, record_to_json(record));
        if (as_json)
            continue;
        term_print(stdout, STYLE_BOLD, "%-13s%-15s ", *id, record->name ?: "-");
        term_print(stdout, STYLE_PLAIN, "%-9s%-22s%s", run_status_name(record->status),
                   record->started, record_repository_name(record) ?: "-");
        term_end_line(stdout);
    }
    if (as_json)
        term_print_json(records);
    else if (json_array_size(records) == 0)
        term_say("there are no threads; start one with `postern thread new`");
    return 0;
}

static int stop(char ***argv)
{
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the thread's record as JSON", NULL},
        {NULL}};
    if (!command_parse(
            argv, "THREAD",
            "Ends a thread. Its change is kept, for `postern diff`, `apply` or `publish`.",
            entries))
        return EXIT_USAGE;
    if (g_strv_length(*argv) != 2) {
        term_say("name one thread; `postern thread ls` lists them");
        return EXIT_USAGE;
    }
    Progress progress;
    progress_init(&progress, false);
    g_autofree char *state = progress_open_state(&progress);
    g_autofree char *id = state ? find(state, (*argv)[1]) : NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) before = id ? record_load(state, id, &error) : NULL;
    if (before && !record_is_thread(before))
        error_set(&error, "run %s is not a thread; `postern thread ls` lists the threads", id);
    g_autoptr(Record) record =
        before && !error ? thread_stop(state, id, &progress.observer, &error) : NULL;
    if (error)
        term_say("%s", error->message);
    else if (record && as_json)
        layout_print_record(record);
    else if (record)
        layout_print_run(stderr, state, record, false);
    return record ? 0 : EXIT_USAGE;
}

int command_thread(char ***argv)
{
    static const CommandVerb verbs[] = {
        {"new", make}, {"exec", execute}, {"ls", list}, {"stop", stop}, {NULL}};
    return command_run_verb(argv, verbs,
                            "new [OPTION...] | exec THREAD -- COMMAND... | ls | stop THREAD",
                            "Keeps a sandbox running, so that several commands can run in it.");
}
