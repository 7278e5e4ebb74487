/* Swaps placeholders for real credentials, which is called brokering. The sandbox has only a
 * placeholder for each credential; the edge has the real value, and puts it into requests to the
 * one host that the credential is bound to. This module knows where in a request a credential can
 * stand, and makes the swap. decision.c decides whether to. Requests are untrusted. No I/O. */
#pragma once

#include "base/scrub.h"
#include "base/secret.h"
#include "policy/egress/egress.h"

typedef struct {
    /* The credential's name, its placeholder, and the host that it is for. */
    const EgressBinding *binding;
    const Secret *secret; /* the real value */
    Scrub *scrub;         /* finds the real value in a response, and overwrites it */
} Credential;

/* Returns an array of Credential, one for each binding in `egress`, with values from `secrets`, of
 * Secret. The result borrows from both. Fails if a value is missing or cannot be sent in HTTP. */
GPtrArray *broker_credentials(const Egress *egress, const GPtrArray *secrets, GError **error);

/* Whether servers look for a credential in a header field, or in a query parameter, of this name.
 * `escaped_name` may have %XX escapes. */
bool broker_is_credential_field(Span name);
bool broker_is_credential_parameter(Span escaped_name);

/* Returns the field value `value` with the real credential in place of its placeholder. The
 * placeholder must be the whole value, follow a scheme such as "Bearer", or be in Basic
 * authentication. Otherwise returns NULL. */
Secret *broker_substitute(const Credential *credential, Span value);

/* Makes a Scrub that hides `secret` in responses, where `secret` is the value of a header field
 * that the edge adds itself. NULL if the value is too short to search for. */
Scrub *broker_scrub_for_field(const Secret *secret);
