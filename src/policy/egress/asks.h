/* The requests that wait for an approval: `ask.hosts`. Pure. */
#pragma once

#include "policy/grants.h"

/* Fills policy->asks, and allows what it names, since an approved request must be able to go. After
 * all other rules of the operator's. */
bool asks_grant(Policy *policy, GError **error);

/* Warns of what will not wait after all. Once the rest of the policy is made. */
void asks_warn(Policy *policy);

/* Whether this request waits. In doubt it does: a server may read several spellings as one path. */
bool asks_cover(const Egress *asks, const Host *host, uint16_t port, Span method, Span path);
