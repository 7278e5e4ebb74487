#include "term/findings.h"

#include "gate/client.h"
#include "term/command.h"
#include "term/print.h"
#include "term/sarif.h"

static void print_finding(FILE *stream, const json_t *finding, int indent)
{
    const char *path = json_get_string(finding, "path");
    const char *commit = json_get_string(finding, "commit");
    json_int_t line = json_get_integer(finding, "line");

    term_print(stream, STYLE_PLAIN, "%*s", indent, "");
    term_print(stream, STYLE_BAD, "%s", json_get_string(finding, "code") ?: "unknown");
    if (path && line > 0)
        term_print(stream, STYLE_BOLD, "  %s:%lld", path, line);
    else if (path)
        term_print(stream, STYLE_BOLD, "  %s", path);
    else if (line > 0)
        term_print(stream, STYLE_BOLD, "  line %lld", line);
    if (commit)
        term_print(stream, STYLE_DIM, "  in commit %.10s", commit);
    term_end_line(stream);
    term_print(stream, STYLE_PLAIN, "%*s%s", indent + 2, "", json_get_text(finding, "message"));
    term_end_line(stream);
}

void findings_print(FILE *stream, const json_t *report, int indent)
{
    const json_t *findings = json_object_get(report, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        print_finding(stream, json_array_get(findings, i), indent);

    json_int_t omitted = json_get_integer(report, "omitted");
    if (omitted > 0) {
        term_print(stream, STYLE_DIM, "%*sand %lld more", indent, "", omitted);
        term_end_line(stream);
    }
    g_auto(GStrv) lines = g_strsplit(json_get_text(report, "error"), "\n", -1);
    for (char **line = lines; *line; line++) {
        term_print(stream, STYLE_PLAIN, "%*s%s", indent, "", *line);
        term_end_line(stream);
    }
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
