/* A token-bucket rate limiter, with one allowance of requests for each key, which refills at a
 * steady rate. rates.h builds the server's limits on it. Any POSIX thread may call it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Throttle Throttle;

Throttle *throttle_new(void);
void throttle_free(Throttle *throttle);

/* The rate and size of an allowance. */
typedef struct {
    gint64 interval_us; /* the time in which the allowance regains one request */
    gint64 burst;       /* how many requests a full allowance holds */
} Pace;

/* Takes one request from the allowance of `key`, and returns false if none is left. A client may
 * choose the key: memory is bounded, since all allowances are reset when there are too many
 * keys. */
bool throttle_take(Throttle *throttle, const char *key, Pace pace);
