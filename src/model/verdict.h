/* The gate's verdict on a change set, and how it is read from the gate's stored report. */
#pragma once

#include "base/json.h"

/* From worst to best. */
typedef enum {
    GATE_ERROR, /* the check could not finish */
    GATE_REFUSE,
    GATE_EMPTY, /* there was no change to judge */
    GATE_PASS,
} GateVerdict;

/* "error", "refuse", "empty" or "pass". */
const char *gate_verdict_name(GateVerdict verdict);

/* Reads a report's "verdict". A report that is NULL or has an unknown verdict gives GATE_ERROR. */
GateVerdict gate_report_verdict(const json_t *report);

/* Whether the gate counted no commit and no file. False if `changes` is NULL, since the gate then
 * could not count. */
bool gate_changes_are_none(const json_t *changes);
