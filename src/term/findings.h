/* The gate's report, for a person or a program. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* Prints each finding, and the error if there is one, `indent` spaces in. The verdict itself is
 * the caller's to say. */
void findings_print(FILE *stream, const json_t *report, int indent);

/* How `gate` and `scan` were asked to print it. */
typedef struct {
    gboolean json;
    gboolean sarif;
} ReportFormat;

/* clang-format off */
#define REPORT_FORMAT_OPTIONS(format)                                                        \
    {"json", 0, 0, G_OPTION_ARG_NONE, &(format).json, "Print the report as JSON", NULL},     \
    {"sarif", 0, 0, G_OPTION_ARG_NONE, &(format).sarif, "Print the report as SARIF", NULL}
/* clang-format on */

/* Says what is wrong if both were asked for. */
bool findings_check_format(ReportFormat format);

/* False, with nothing printed, if neither was. */
bool findings_print_formatted(const json_t *report, ReportFormat format);

int findings_exit_status(const json_t *report);
