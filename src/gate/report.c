#include "gate/report.h"

#include "base/units.h"
#include "gate/bounds.h"
#include "model/verdict.h"

struct Report {
    Scanner *scanner;
    json_t *findings;
    json_t *error;
    GHashTable *seen; /* digests of findings */
    size_t counts[CODE_COUNT];
    json_int_t omitted;
    bool force_forbidden;
};

bool within_count(const char *what, guint64 actual, guint64 limit, GError **error)
{
    return actual <= limit || refuse(error, CODE_TOO_LARGE,
                                     "%s: %" G_GUINT64_FORMAT "; the limit is %" G_GUINT64_FORMAT,
                                     what, actual, limit);
}

bool within_size(const char *what, guint64 actual, guint64 limit, GError **error)
{
    if (actual <= limit)
        return true;
    g_autofree char *actual_text = units_format_size(actual);
    g_autofree char *limit_text = units_format_size(limit);
    return refuse(error, CODE_TOO_LARGE, "%s: %s (%" G_GUINT64_FORMAT " bytes); the limit is %s",
                  what, actual_text, actual, limit_text);
}

Report *report_new(Scanner *scanner)
{
    Report *report = g_new0(Report, 1);
    report->scanner = scanner;
    report->findings = json_array();
    report->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return report;
}

void report_free(Report *report)
{
    json_decref(report->findings);
    json_decref(report->error);
    g_hash_table_unref(report->seen);
    g_free(report);
}

json_t *report_text(Report *report, const char *text)
{
    /* Cut afterwards: the first part of a secret would no longer be recognised. */
    g_autoptr(GString) shown = scanner_redact(report->scanner, span_of(text));
    if (shown->len > GATE_SHOWN_BYTES)
        g_string_append(g_string_truncate(shown, GATE_SHOWN_BYTES), "...");
    return json_text(shown->str);
}

void report_add(Report *report, FindingCode code, Place place, const char *format, ...)
{
    static const char *const names[] = {
        [CODE_GITHUB_WRITE] = "gate_github_write",
        [CODE_PROTECTED_PATH] = "gate_protected_path",
        [CODE_SECRET] = "gate_secret",
        [CODE_TOO_LARGE] = "diff_too_large",
        [CODE_UNSUPPORTED] = "unsupported_change",
    };
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);

    g_autofree char *key =
        g_strdup_printf("%zu %s\n%s", place.line, message,
                        place.path ?: (place.commit ? oid_hex(place.commit).text : ""));
    if (!g_hash_table_add(report->seen, g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1)))
        return;
    if (++report->counts[code] > GATE_FINDINGS_PER_CODE) {
        report->omitted++;
        return;
    }
    json_array_append_new(report->findings,
                          json_pack("{s:s, s:o?, s:o?, s:o, s:s*}", "code", names[code], "path",
                                    place.path ? report_text(report, place.path) : NULL, "line",
                                    place.line ? json_integer((json_int_t)place.line) : NULL,
                                    "message", report_text(report, message), "commit",
                                    place.commit ? oid_hex(place.commit).text : NULL));
}

void report_forbid_force(Report *report)
{
    report->force_forbidden = true;
}

void report_add_error(Report *report, Place place, const GError *error)
{
    if (error->domain == GATE_REFUSAL)
        report_add(report, (FindingCode)error->code, place, "%s", error->message);
    else if (!report->error)
        report->error = report_text(report, error->message);
}

json_t *report_to_json(const Report *report, bool changed)
{
    GateVerdict verdict = changed ? GATE_PASS : GATE_EMPTY;
    if (json_array_size(report->findings) > 0)
        verdict = GATE_REFUSE;
    return json_pack("{s:s, s:O, s:o*, s:O*, s:o*}", "verdict",
                     gate_verdict_name(report->error ? GATE_ERROR : verdict), "findings",
                     report->findings, "omitted",
                     report->omitted ? json_integer(report->omitted) : NULL, "error", report->error,
                     "forceable", report->force_forbidden ? json_false() : NULL);
}
