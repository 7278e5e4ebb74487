/* The lines of a summary that describe a run's change and the gate's verdict on it. */
#pragma once

#include "model/record_facts.h"
#include "summary/lines.h"

#define SUMMARY_SECRETS_UNCHECKED \
    "the gate no longer knew the secrets given with --env; look for them in the change"

/* How many files and lines changed, and the first paths. */
void summary_add_files(Lines *lines, const Record *record);
/* Whether the gate passed the change, and what it found. */
void summary_add_verdict(Lines *lines, const Record *record);

/* Adds each finding of a report by the gate or the scanner, and its error if it has one, but not
 * its verdict. `report` may be NULL. */
void summary_add_findings(Lines *lines, const json_t *report);
