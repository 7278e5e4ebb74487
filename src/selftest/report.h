/* Prints the selftest's results: a table that grows as the probes finish or, for --json, one JSON
 * object at the end. A probe's result is "ok" if its outcome was the expected one. */
#pragma once

#include "selftest/probe.h"

typedef enum {
    RESULT_OK,
    RESULT_FAILED,
    RESULT_ERROR,
    RESULT_SKIPPED,
    RESULT_COUNT,
} Result;

/* The caller sets `control` and `as_json`, and zeroes the rest. */
typedef struct {
    bool control; /* the probes run with no sandbox, so each is expected to get through */
    bool as_json;
    json_t *rows;
    const char *title; /* of the last row's group */
    int totals[RESULT_COUNT];
} Report;

/* `detail` says why a probe was skipped or is an error, and is NULL otherwise. */
void report_add(Report *report, const Probe *probe, Outcome outcome, const char *detail);

/* Prints the totals or the JSON. Returns the exit status: 1 if a probe failed, otherwise 2 if one
 * was an error or none was ok, and otherwise 0. */
int report_finish(const Report *report);

void report_clear(Report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)
