/* The server's own requests to services, by the operator's connect_to and upstream_ca. */
#pragma once

#include "server/server.h"

enum {
    OUTBOUND_SECONDS = 30,
    OUTBOUND_BYTES_MAX = 1 << 20, /* of a reply */
};

typedef struct {
    long status;         /* 0 if no whole reply came */
    const char *problem; /* and then why */
    bool was_sent;
    long retry_after_s; /* or 0 */
    json_t *body;       /* NULL unless it is JSON */
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* POSTs `body` once to an https:// URL, or with no body GETs it. `fields` are whole lines, and end
 * with NULL. It waits, so it is not for within a transaction. */
Outcome outbound_send(const Server *server, const char *url, const char *const *fields,
                      const char *body);
