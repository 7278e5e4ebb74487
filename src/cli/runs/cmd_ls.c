/* `postern ls`. It has one record in memory at a time, however many runs there are. */
#include "change/recovery.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/run_table.h"
#include "state/record_file.h"
#include "state/run_lookup.h"
#include "term/print.h"

#include <errno.h>

/* Prints the record as a member of an indented array, whose end the caller prints. */
static void print_member(const Record *record, bool is_first)
{
    g_autoptr(json_t) document = record_to_json(record);
    g_autofree char *text = json_print(document, true);
    (void)putchar(is_first ? '[' : ',');
    for (Span rest = span_of(text), line; span_take(&rest, '\n', &line);)
        (void)printf("\n  %.*s", (int)line.len, line.data);
}

static void list(const char *state, const RunScope *scope, int limit, bool as_json)
{
    g_auto(GStrv) ids = state_list(state, "runs");
    int count = 0;
    for (char **id = ids; *id && count < limit && !ferror(stdout); id++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Record) record = record_load(state, *id, &error);
        /* A run that is just starting has no record yet. */
        if (!record && error->code != ENOENT)
            term_say("%s", error->message);
        if (!record || !run_scope_has(scope, record))
            continue;
        recovery_correct_record(state, record);
        if (!as_json && count == 0)
            run_table_print_head(stdout, !scope->top);
        if (as_json)
            print_member(record, count == 0);
        else
            run_table_print_row(stdout, record, !scope->top);
        count++;
    }
    if (as_json)
        (void)puts(count > 0 ? "\n]" : "[]");
    else if (!ids[0])
        term_say("there are no runs yet; start one with `postern run -- COMMAND`");
    else if (count == 0 && scope->top)
        term_say("this repository has no runs; `postern ls --all` lists the others");
}

int command_ls(char ***argv)
{
    gboolean as_json = FALSE, all = FALSE, here = FALSE;
    int limit = G_MAXINT;
    const GOptionEntry entries[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "List every run; the default with --json", NULL},
        {"here", 0, 0, G_OPTION_ARG_NONE, &here,
         "List this repository's runs; the default without --json", NULL},
        {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "List only the newest N", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the runs' records as a JSON array",
         NULL},
        {NULL}};
    if (!command_parse(argv, "", "Lists the runs, newest first.", entries))
        return EXIT_USAGE;
    const char *misuse = (*argv)[1] ? "`postern ls` takes no run; for one run, use `postern show`"
                         : all && here ? "--all cannot go with --here; leave out one of them"
                         : limit < 1   ? "--limit must be at least 1"
                                       : NULL;
    if (misuse) {
        term_say("%s", misuse);
        return EXIT_USAGE;
    }
    Progress progress;
    progress_init(&progress, false);
    g_autofree char *state = progress_open_state(&progress);
    if (!state)
        return EXIT_USAGE;
    g_auto(RunScope) scope = here || !(all || as_json) ? run_scope_here() : (RunScope){0};
    list(state, &scope, limit, as_json);
    return 0;
}
