/* What becomes of a repository's requests. Pure.
 *
 * Trust is a set of grants, each one request word for word. So a request that changes has to be
 * trusted again, and a change to anything else in the same file does not matter. */
#pragma once

#include "policy/policy.h"

typedef enum {
    TRUST_WAITS,
    TRUST_REDUNDANT, /* a flag has settled it */
    TRUST_FREE,      /* it tightens, or is within the ceiling */
    TRUST_GRANTED,   /* it widens, and is among the grants */
} TrustVerdict;

/* `grants` is as trust_grants() makes it, or NULL. */
TrustVerdict trust_judge(const Config *in_force, const json_t *grants, const Setting *request);

/* Puts a request into force, or on policy->waiting. */
bool trust_admit(Policy *policy, const json_t *grants, const Setting *request, GError **error);

/* The grants under which nothing in the policy would wait. */
json_t *trust_grants(const Policy *policy);

/* The request in words, such as "allow npm.example.com (read-only)". */
char *trust_describe(const Setting *request);

/* {"granted", "waiting"}: lists of {"key", "value", "request", "origin"}. */
json_t *trust_to_json(const Policy *policy);

/* One short notice of what waits, or NULL. */
char *trust_notice(const Policy *policy);

/* The name of a brokered credential that goes to some of the hosts of a setting; or NULL. */
const char *trust_credential_at(const Policy *policy, const Setting *host);
