/* What a server has given one run, on a worker that has no store and no key of its own. It travels
 * with the Config, which borrows it. */
#pragma once

#include "base/json.h"

/* In the issuer's directory. It takes "token", "return" and "login": see worker/report.h. */
#define WARRANT_SOCKET "issuer"

typedef struct Warrant {
    const char *id;     /* the run's */
    const char *issuer; /* a directory */
    const char *home;   /* above the state directory, and hidden with it */
    json_t *entries;    /* of the secret store, opened: those that the server chose */
    json_t *connection; /* or NULL; if it is brokered, it has no real refresh token */
    json_t *history;    /* {"url", "scope"}, or NULL */
    int feed;           /* for output_log_feed() */
} Warrant;
