/* Counts a run's network decisions by host, port and reason. The result is the record's "network"
 * object, whose form is in client.h. The edge counts as it decides. The supervisor counts again,
 * from the edge's report or from its log, and so checks both. No I/O. */
#pragma once

#include "base/json.h"

enum {
    /* The most entries in each of the three lists. Further hosts are counted together, as
     * "(others)". */
    NETWORK_COUNTS_MAX = 1000
};

/* The reason that is given when the edge refuses a request that the coding agent is known to make
 * and to do without. Such a refusal is not shown to the user. */
#define NETWORK_NOT_NEEDED "not_needed"

/* The reasons that put an entry under "failed". Any other puts it under "denied". */
#define NETWORK_UPSTREAM_FAILED "upstream_failed"
#define NETWORK_CUT_OFF "cut_off"

typedef struct {
    const char *host;
    int port;            /* 0 where only a name was looked up */
    const char *reason;  /* a fixed word from refusal_reason(); NULL if the request was allowed */
    const char *message; /* the reason as a sentence */
    const char *allow;   /* the value for --allow that would let the request through, or NULL */
} NetworkDecision;

/* Returns "allowed", "denied" or "failed". This names the list that `item` is counted in, and is
 * the "decision" of its line in the log. */
const char *network_decision_name(const NetworkDecision *item);

typedef struct NetworkCounts NetworkCounts;

NetworkCounts *network_counts_new(void);
void network_counts_free(NetworkCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NetworkCounts, network_counts_free)

/* Adds `requests` to the count for the item's host, port and reason. If that makes a new entry,
 * returns the entry, borrowed; otherwise NULL. */
json_t *network_counts_add(NetworkCounts *counts, const NetworkDecision *item, json_int_t requests);

/* Adds one entry, or one parsed log line, that another process wrote. Returns a new entry as
 * network_counts_add() does. Malformed input is ignored. */
json_t *network_counts_add_json(NetworkCounts *counts, json_t *entry);

/* Adds every entry of `lists`, which is another process's network_counts_to_json(). False if one of
 * the three lists is missing. */
bool network_counts_add_all(NetworkCounts *counts, const json_t *lists);

/* Returns a new reference to the object {"allowed", "denied", "failed"}. It is not a copy, so later
 * additions show in it. */
json_t *network_counts_to_json(const NetworkCounts *counts);
