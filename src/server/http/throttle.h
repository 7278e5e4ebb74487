/* An allowance of requests for each key, which grows back at a steady rate. For any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Throttle Throttle;

Throttle *throttle_new(void);
void throttle_free(Throttle *throttle);

typedef struct {
    gint64 interval_us; /* between two requests, in the long run */
    gint64 burst;       /* at once */
} Pace;

/* Takes one request from the allowance of `key`, which a peer may pick. False if none is left. */
bool throttle_take(Throttle *throttle, const char *key, Pace pace);
