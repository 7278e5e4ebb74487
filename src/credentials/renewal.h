/* Gets a run's edge a new access token for its brokered connection.
 *
 * A refresh token works once. So the store is locked from before it is read until its successor is
 * on disk, and a run that finds a newer token there takes that and refreshes nothing. All of it
 * happens in one call, while the supervisor has its signals blocked, so neither Ctrl-C nor the end
 * of the command can come between the refresh and the write. Only the wait for the lock can be cut
 * short. */
#pragma once

#include "edge/client.h"
#include "policy/policy.h"

typedef struct Renewal Renewal;

/* NULL unless the run has a brokered connection. Borrows its arguments. */
Renewal *renewal_new(const char *state, const Policy *policy);

/* For EdgeOptions; `data` is the Renewal. */
json_t *renewal_serve(void *data, Edge *edge, const Meanwhile *meanwhile);

void renewal_free(Renewal *renewal);
