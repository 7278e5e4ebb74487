/* Prints a report of the gate or of the secret scanner, as text, JSON or SARIF. A report is the
 * JSON object of gate/client.h: a verdict, and a list of findings, each of which is a reason to
 * refuse. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* Prints each finding as text, and the report's error if it has one, indented by `indent`
 * columns. The verdict is not printed; the caller words that. */
void findings_print(FILE *stream, const json_t *report, int indent);

/* Which of --json and --sarif was given. With neither, the report is printed as text. */
typedef struct {
    gboolean json;
    gboolean sarif;
} ReportFormat;

/* The option-table entries that fill in a ReportFormat. */
/* clang-format off */
#define REPORT_FORMAT_OPTIONS(format)                                                        \
    {"json", 0, 0, G_OPTION_ARG_NONE, &(format).json, "Print the report as JSON", NULL},     \
    {"sarif", 0, 0, G_OPTION_ARG_NONE, &(format).sarif, "Print the report as SARIF", NULL}
/* clang-format on */

/* Prints an error and returns false if both --json and --sarif were given. */
bool findings_check_format(ReportFormat format);

/* Prints `report` on stdout as JSON or SARIF, and returns true. If `format` asks for neither,
 * prints nothing and returns false. */
bool findings_print_formatted(const json_t *report, ReportFormat format);

/* Returns 0 if the report passes, 1 if it refuses, and 2 if the check could not finish. */
int findings_exit_status(const json_t *report);
