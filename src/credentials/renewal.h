/* Keeps a subscription login working during a run. With a brokered connection (connection.h), the
 * sandbox has only a placeholder and the edge has the real access token. When that token expires,
 * the edge asks the supervisor, and this module gets a new one from the run's CredentialSource. It
 * does the same for Vertex AI, with google_token.h. */
#pragma once

#include "credentials/source.h"
#include "edge/client.h"
#include "policy/policy.h"

typedef struct Renewal Renewal;

/* Returns NULL if the run has no token to renew. Borrows its arguments. */
Renewal *renewal_new(const CredentialSource *source, const char *state, const Policy *policy);

/* The callback for EdgeOptions; `data` is the Renewal. Returns the "token" message of
 * edge/protocol.h, with either the new token or a "problem". "final" is true there if another
 * attempt would fail too. */
json_t *renewal_serve(void *data, Edge *edge, const Meanwhile *meanwhile);

/* `renewal` may be NULL. */
void renewal_free(Renewal *renewal);
