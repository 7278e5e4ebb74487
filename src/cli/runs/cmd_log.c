/* `postern log`: prints a run's output, or the edge's decisions on its network requests. The
 * output is untrusted, so control characters are removed or escaped unless --raw is given. */
#include "base/file.h"
#include "base/text.h"
#include "cli/chosen_run.h"
#include "cli/commands.h"
#include "state/output_log.h"
#include "state/state.h"
#include "term/print.h"
#include "tty/output.h"

#include <errno.h>
#include <fcntl.h>

/* A run that never started has no logs. */
static GString *read_log(const ChosenRun *run, const char *name, GError **error)
{
    g_autofree char *path = state_run_path(run->state, run->id, name);
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    return file_read(AT_FDCWD, exists ? path : "/dev/null", (size_t)OUTPUT_LOG_BYTES_MAX * 2,
                     error);
}

int command_log(char ***argv)
{
    gboolean as_json = FALSE;
    gboolean network = FALSE;
    gboolean raw = FALSE;
    const GOptionEntry entries[] = {
        {"network", 0, 0, G_OPTION_ARG_NONE, &network,
         "Print each network request that was allowed or refused, instead", NULL},
        {"raw", 0, 0, G_OPTION_ARG_NONE, &raw, "Leave in the control characters", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json,
         "Print the output and the network decisions as JSON", NULL},
        {NULL}};
    g_auto(ChosenRun) run = {.as_stored = true};
    if (!chosen_run_open(&run, argv, "Prints what a run printed.", entries))
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(GString) log =
        read_log(&run, network && !as_json ? RUN_DECISIONS : RUN_OUTPUT, &error);
    g_autoptr(GString) decisions = log && as_json ? read_log(&run, RUN_DECISIONS, &error) : NULL;
    if (!log || (as_json && !decisions)) {
        term_say("%s", error->message);
        return EXIT_USAGE;
    }
    if (as_json) {
        g_autofree char *output = g_utf8_make_valid(log->str, (gssize)log->len);
        g_autoptr(json_t) result =
            json_pack("{s:s, s:s, s:o}", "id", run.id, "output", output, "network",
                      json_parse_lines(span_of_string(decisions)));
        term_print_json(result);
    } else if (raw) {
        tty_output_print(span_of_string(log));
    } else {
        text_drop_formatting(log);
        term_print_bytes(stdout, STYLE_PLAIN, span_of_string(log));
    }
    return 0;
}
