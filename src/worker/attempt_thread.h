/* The steps of an attempt at a thread. */
#pragma once

#include "worker/attempt.h"

/* Returns the "end" of the last report, or NULL with an error. */
json_t *conduct_thread(Attempt *attempt, GError **error);
