/* `postern scan`: looks for secrets in files with the gate's scanner, with no run and no
 * repository. */
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "gate/client.h"
#include "gate/secrets/scan_client.h"
#include "term/findings.h"
#include "term/print.h"

#include <unistd.h>

static void print_report(const json_t *report)
{
    if (gate_report_verdict(report) == GATE_ERROR) {
        term_say("the scan could not finish, so nothing has passed");
        findings_print(stderr, report, TERM_INDENT);
        return;
    }
    json_int_t count = (json_int_t)json_array_size(json_object_get(report, "findings")) +
                       json_get_integer(report, "omitted");
    if (count > 0)
        term_print(stdout, STYLE_BAD, "%lld secret%s", count, text_plural(count));
    else
        term_print(stdout, STYLE_GOOD, "no secret");
    json_int_t files = json_get_integer(report, "files");
    g_autofree char *size = units_format_size((uint64_t)json_get_integer(report, "bytes"));
    term_print(stdout, STYLE_PLAIN, " in %lld file%s, %s", files, text_plural(files), size);
    if (json_get_integer(report, "skipped") > 0)
        term_print(stdout, STYLE_DIM, "; skipped %lld (.git, links, special files)",
                   json_get_integer(report, "skipped"));
    term_end_line(stdout);
    findings_print(stdout, report, 2);
}

int command_scan(char ***argv)
{
    ReportFormat format = {0};
    const GOptionEntry entries[] = {REPORT_FORMAT_OPTIONS(format), {NULL}};
    if (!command_parse(argv, "PATH...",
                       "Looks for secrets in files and trees; - is standard input.\n"
                       "In a tree it reads hidden and ignored files, but not .git, and follows no "
                       "link.\nExits with 0 if it finds none, 1 if it does, 2 if it cannot tell.",
                       entries) ||
        !findings_check_format(format))
        return EXIT_USAGE;
    if (!(*argv)[1]) {
        term_say("name what to scan, as in `postern scan .`");
        return EXIT_USAGE;
    }

    g_autoptr(GError) error = NULL;
    g_auto(GateResult) result = {
        .report = scan_ask(&(ScanRequest){(const char *const *)*argv + 1, STDIN_FILENO}, &error)};
    if (!result.report)
        gate_result_error(&result, error->message);
    if (!findings_print_formatted(result.report, format))
        print_report(result.report);
    return findings_exit_status(result.report);
}
