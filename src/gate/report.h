/* Collects findings. All text passes the scanner on its way in, so a report holds no secret. */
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

/* A finding that ends the judgement travels as an error of this domain, with a FindingCode. */
#define GATE_REFUSAL (g_quark_from_static_string("postern-gate-refusal"))
#define refuse(error, code, ...) (g_set_error(error, GATE_REFUSAL, code, __VA_ARGS__), false)

/* Each is true if `actual` is within `limit`, and otherwise a refusal that gives both. */
bool within_count(const char *what, guint64 actual, guint64 limit, GError **error);
bool within_size(const char *what, guint64 actual, guint64 limit, GError **error);

/* Any part may be zero. */
typedef struct {
    const char *path;
    size_t line;
    const Oid *commit;
} Place;

typedef struct Report Report;

Report *report_new(Scanner *scanner);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* The same finding in a later commit is dropped. */
void report_add(Report *report, FindingCode code, Place place, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The change leads into .git or out of the work tree, so nobody may apply it. */
void report_forbid_force(Report *report);

/* A refusal becomes a finding at `place`. Any other error makes the verdict "error". */
void report_add_error(Report *report, Place place, const GError *error);

/* `text` as a bounded JSON string without secrets. */
json_t *report_text(Report *report, const char *text);

json_t *report_to_json(const Report *report, bool changed);
