/* Counts of network decisions by host, port and reason: the record's "network" object. No I/O. */
#pragma once

#include "base/json.h"

enum {
    /* For each list. Further hosts are counted together, as "(others)". */
    TALLY_ENTRIES_MAX = 1000
};

/* The reason for a refusal that the agent's preset expects, and nobody need hear of. */
#define TALLY_UNNEEDED "not_needed"

/* The reasons that put an entry under "failed". Any other puts it under "denied". */
#define TALLY_UPSTREAM_FAILED "upstream_failed"
#define TALLY_CUT_OFF "cut_off"

typedef struct {
    const char *host;
    int port;           /* 0 where only a name was looked up */
    const char *reason; /* NULL if it was allowed */
    const char *message;
    const char *allow; /* may be NULL */
} TallyItem;

/* "allowed", "denied" or "failed": the item's list, and its decision in the log. */
const char *tally_decision(const TallyItem *item);

typedef struct Tally Tally;

Tally *tally_new(void);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* The entry, borrowed, if this is the first of its kind; otherwise NULL. */
json_t *tally_add(Tally *tally, const TallyItem *item, json_int_t requests);

/* The same for an entry or a log line from another process. A malformed one is left out. */
json_t *tally_add_json(Tally *tally, json_t *entry);

/* Adds all of another process's tally_to_json(). False if a list is missing. */
bool tally_add_all(Tally *tally, const json_t *lists);

/* A new reference to {"allowed", "denied", "failed"}, which later additions change. */
json_t *tally_to_json(const Tally *tally);
