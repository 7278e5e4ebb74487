#include "term/findings.h"

#include "gate/client.h"
#include "summary/change.h"
#include "term/command.h"
#include "term/layout.h"
#include "term/print.h"
#include "term/sarif.h"

void findings_print(FILE *stream, const json_t *report, int indent)
{
    g_autoptr(Lines) lines = lines_new(SIZE_MAX);
    summary_add_findings(lines, report);
    layout_print(stream, lines, 0, indent);
}

bool findings_check_format(ReportFormat format)
{
    if (format.json && format.sarif)
        term_say("choose one of --json and --sarif");
    return !(format.json && format.sarif);
}

bool findings_print_formatted(const json_t *report, ReportFormat format)
{
    g_autoptr(json_t) sarif = format.sarif ? sarif_from_report(report) : NULL;
    if (format.json || format.sarif)
        term_print_json(format.sarif ? sarif : report);
    return format.json || format.sarif;
}

int findings_exit_status(const json_t *report)
{
    GateVerdict verdict = gate_report_verdict(report);
    return verdict == GATE_ERROR ? EXIT_USAGE : verdict == GATE_REFUSE;
}
