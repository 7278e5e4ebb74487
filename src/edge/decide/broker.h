/* The run's real credentials, and where in a request one may stand. No I/O. */
#pragma once

#include "base/scrub.h"
#include "base/secret.h"
#include "policy/egress/egress.h"

typedef struct {
    const EgressBinding *binding;
    const Secret *secret;
    Scrub *scrub;
} Credential;

/* An array of Credential, one for each binding. It borrows both arguments. */
GPtrArray *broker_credentials(const Egress *egress, const GPtrArray *secrets, GError **error);

/* Whether servers look for a credential in a field, or a query parameter, of this name. */
bool broker_is_credential_field(Span name);
bool broker_is_credential_parameter(Span escaped_name);

/* If the value of a credential field is this credential's placeholder, alone, after a scheme such
 * as "Bearer", or in Basic authentication: the same with the real value. Otherwise NULL. */
Secret *broker_substitute(const Credential *credential, Span value);

/* For the value of a field that the edge adds itself. NULL if it is too short to look for. */
Scrub *broker_scrub_for_field(const Secret *secret);
