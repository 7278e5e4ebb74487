/* The one presentation of a run: its facts, its warnings and what to do next, worked out from its
 * record. The command line, the remote client and the dashboard all show these lines. No I/O. */
#pragma once

#include "model/record_facts.h"
#include "summary/lines.h"

/* Give exactly one of `state` and `server`: they decide which commands are suggested. */
typedef struct {
    const char *state;  /* the state directory, for a run of this machine */
    const char *server; /* the URL, for a run on a server */
    bool is_full;       /* also the command, the sandbox and the limits; and no list is cut */
} SummaryOptions;

/* The first line is a headline, such as "run ID finished in 2s". */
Lines *summary_make(const Record *record, const SummaryOptions *options);

/* Adds that first line alone. */
void summary_add_headline(Lines *lines, const Record *record);

/* The run's command as it would be typed. */
char *summary_command(const Record *record);

/* What became of the run's change, in a word or two for a list: "applied", "refused" and so on. */
const char *summary_outcome(const Record *record, Style *style);

/* For a run with no change: a sentence that says so, and says "nothing" only if that is true. */
char *summary_of_no_change(const Record *record);
