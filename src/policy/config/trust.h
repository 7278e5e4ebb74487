/* Decides which of a repository's requests take effect. A request is a Setting from .postern.yaml,
 * or a host that a lockfile names, and is not trusted. A request that only tightens the policy, or
 * stays within the `ceiling` in the user's config, takes effect at once. Any other waits until the
 * user runs `postern trust`. The supervisor calls this module after it has read the repository. It
 * does no I/O.
 *
 * `postern trust` stores a set of grants, each of which is one request word for word. So a request
 * that changes has to be trusted again, while a change to anything else in the file does not
 * matter. */
#pragma once

#include "policy/policy.h"

typedef enum {
    TRUST_WAITS,     /* it widens the policy, and has no grant */
    TRUST_REDUNDANT, /* a flag overrides it, or the user allows that host already */
    TRUST_FREE,      /* it tightens the policy, or is within the ceiling */
    TRUST_GRANTED,   /* it widens the policy, and has a grant */
} TrustVerdict;

/* Judges `request` against the settings `in_force`. `grants` is an earlier result of
 * trust_grants(), or NULL if nothing has been trusted. */
TrustVerdict trust_judge(const Config *in_force, const json_t *grants, const Setting *request);

/* Judges `request`, and accordingly applies it to `policy`, adds it to policy->waiting, or drops
 * it. A request that would change where a credential is sent is dropped with a warning. */
bool trust_admit(Policy *policy, const json_t *grants, const Setting *request, GError **error);

/* Returns the grants for `postern trust` to store: one for each request in policy->trusted and
 * policy->waiting. */
json_t *trust_grants(const Policy *policy);

/* Returns the request in words, such as "allow npm.example.com (read-only)". The words are also the
 * key of its grant. */
char *trust_describe(const Setting *request);

/* Returns {"granted", "waiting"}, each of which is a list of {"key", "value", "request",
 * "origin"}. */
json_t *trust_to_json(const Policy *policy);

/* Returns a short message that tells the user which requests wait for trust, or NULL if none
 * does. */
char *trust_notice(const Policy *policy);

/* Returns the name of a credential that the edge sends to any host that the setting `host` covers,
 * or NULL if there is none. */
const char *trust_credential_at(const Policy *policy, const Setting *host);
