/* Collects the gate's findings, each a reason to refuse a change set, and makes the JSON report.
 * Paths and messages can quote the change, so all text is redacted by the secret scanner as it is
 * added: a report never holds a secret. */
#pragma once

#include "base/json.h"
#include "gate/object.h"
#include "gate/secrets/scanner.h"

typedef enum {
    CODE_GITHUB_WRITE,
    CODE_PROTECTED_PATH,
    CODE_SECRET,
    CODE_TOO_LARGE,
    CODE_UNSUPPORTED,
    CODE_COUNT,
} FindingCode;

/* A finding that stops the judging is passed up as a GError of this domain, whose code is a
 * FindingCode. refuse() sets one, and is false. */
#define GATE_REFUSAL (g_quark_from_static_string("postern-gate-refusal"))
#define refuse(error, code, ...) (g_set_error(error, GATE_REFUSAL, code, __VA_ARGS__), false)

/* Each returns true if `actual` is at most `limit`. Otherwise it sets a GATE_REFUSAL error that
 * gives both figures, with `what` as their label. within_size() shows them as bytes. */
bool within_count(const char *what, guint64 actual, guint64 limit, GError **error);
bool within_size(const char *what, guint64 actual, guint64 limit, GError **error);

/* Where a finding is. A member that does not apply is zero. */
typedef struct {
    const char *path;
    size_t line;
    const Oid *commit;
} Place;

typedef struct Report Report;

Report *report_new(Scanner *scanner);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* Adds a finding, unless one with the same message, path and line is there already. */
void report_add(Report *report, FindingCode code, Place place, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Marks the report so that the user cannot override the refusal. For a change that leads into .git
 * or out of the work tree. */
void report_forbid_force(Report *report);

/* Adds a GATE_REFUSAL error as a finding at `place`. Any other error makes the verdict "error". */
void report_add_error(Report *report, Place place, const GError *error);

/* `text` as a JSON string, with secrets redacted, and cut to GATE_SHOWN_BYTES. */
json_t *report_text(Report *report, const char *text);

/* The JSON for GateResult.report. With no finding and no error, the verdict is "pass" if `changed`,
 * and otherwise "empty". */
json_t *report_to_json(const Report *report, bool changed);
