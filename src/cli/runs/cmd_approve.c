/* `postern approve` and `postern deny`: list the operations of live runs that wait for a
 * person's approval, and decide one of them. */
#include "cli/commands.h"
#include "cli/progress.h"
#include "state/approval.h"
#include "state/state.h"
#include "term/approvals.h"
#include "term/print.h"

static json_t *list_waiting(const char *state)
{
    json_t *waiting = json_array();
    g_auto(GStrv) ids = state_list(state, "scratch");
    for (char **id = ids; *id; id++) {
        g_autoptr(json_t) all = approval_list(state, *id);
        for (size_t i = 0; i < json_array_size(all); i++)
            if (!json_get_string(json_array_get(all, i), "outcome"))
                json_array_append(waiting, json_array_get(all, i));
    }
    return waiting;
}

static int decide(char ***argv, bool approves)
{
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print an array of requests", NULL}, {NULL}};
    if (!command_parse(argv, "[REQUEST]",
                       approves ? "Approves an operation that a run is waiting to do.\nWith no "
                                  "REQUEST, lists the operations that wait, each with its id."
                                : "Refuses an operation that a run is waiting to do.\nWith no "
                                  "REQUEST, lists the operations that wait, each with its id.",
                       entries))
        return EXIT_USAGE;
    const char *id = (*argv)[1];
    if (id && (*argv)[2]) {
        term_say("decide one request at a time; `postern approve` lists their ids");
        return EXIT_USAGE;
    }
    Progress progress;
    progress_init(&progress, false);
    g_autofree char *state = progress_open_state(&progress);
    if (!state)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) requests =
        id ? json_pack("[o]", approval_decide(state, id, approves, NULL, &error))
           : list_waiting(state);
    if (error) {
        term_say("%s", error->message);
        return 1;
    }
    if (as_json)
        term_print_json(requests);
    else
        approvals_print(requests);
    return 0;
}

int command_approve(char ***argv)
{
    return decide(argv, true);
}

int command_deny(char ***argv)
{
    return decide(argv, false);
}
