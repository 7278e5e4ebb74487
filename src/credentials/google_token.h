/* Gets an access token for Vertex AI from the user's application default credentials, for
 * renewal.c. The edge posts the request to Google. A user's refresh token can be used again and
 * again, so nothing is stored. */
#pragma once

#include "edge/client.h"

/* `credentials` is the parsed file, as policy/agents/cloud/identity.h has checked it. Returns the
 * "token" message of edge/protocol.h. The error's code is ERROR_DENIED if trying again cannot
 * help. */
json_t *google_token_fetch(const json_t *credentials, Edge *edge, const Meanwhile *meanwhile,
                           GError **error);
