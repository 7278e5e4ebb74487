/* Counts of network decisions by host, port and reason: the record's "network" object. No I/O. */
#pragma once

#include "base/json.h"

enum {
    /* For each list. Further hosts are counted together, as "(others)". */
    NETWORK_COUNTS_MAX = 1000
};

/* The reason for a refusal that the agent's preset expects, and nobody need hear of. */
#define NETWORK_NOT_NEEDED "not_needed"

/* The reasons that put an entry under "failed". Any other puts it under "denied". */
#define NETWORK_UPSTREAM_FAILED "upstream_failed"
#define NETWORK_CUT_OFF "cut_off"

typedef struct {
    const char *host;
    int port;           /* 0 where only a name was looked up */
    const char *reason; /* NULL if it was allowed */
    const char *message;
    const char *allow; /* may be NULL */
} NetworkDecision;

/* "allowed", "denied" or "failed": the item's list, and its decision in the log. */
const char *network_decision_name(const NetworkDecision *item);

typedef struct NetworkCounts NetworkCounts;

NetworkCounts *network_counts_new(void);
void network_counts_free(NetworkCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NetworkCounts, network_counts_free)

/* The entry, borrowed, if this is the first of its kind; otherwise NULL. */
json_t *network_counts_add(NetworkCounts *counts, const NetworkDecision *item, json_int_t requests);

/* The same for an entry or a log line from another process. A malformed one is left out. */
json_t *network_counts_add_json(NetworkCounts *counts, json_t *entry);

/* Adds all of another process's network_counts_to_json(). False if a list is missing. */
bool network_counts_add_all(NetworkCounts *counts, const json_t *lists);

/* A new reference to {"allowed", "denied", "failed"}, which later additions change. */
json_t *network_counts_to_json(const NetworkCounts *counts);
