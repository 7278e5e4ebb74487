/* Gets a run's edge a new access token for its brokered connection, from the run's
 * credential source. */
#pragma once

#include "credentials/source.h"
#include "edge/client.h"
#include "policy/policy.h"

typedef struct Renewal Renewal;

/* NULL unless the run has a brokered connection. Borrows its arguments. */
Renewal *renewal_new(const CredentialSource *source, const char *state, const Policy *policy);

/* For EdgeOptions; `data` is the Renewal. */
json_t *renewal_serve(void *data, Edge *edge, const Meanwhile *meanwhile);

void renewal_free(Renewal *renewal);
