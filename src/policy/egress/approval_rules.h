/* Handles `ask.hosts` (--ask), which lists the HTTP requests that must wait for a person's
 * approval. The supervisor turns the setting into rules, and the edge matches each request from the
 * sandbox, which is not trusted, against them. This module does no I/O. */
#pragma once

#include "policy/grants.h"

/* Fills policy->asks from the config. It also allows those requests in policy->egress, since a
 * request must be able to go out once it is approved. With `ask.commands`, it does both for the
 * host to which postern-hook sends commands. Call it after the user's other rules have been
 * added. */
bool approval_rules_grant(Policy *policy, GError **error);

/* Fails if a tunnel of `egress` would carry a request of `asks` past its approval. */
bool approval_rules_check_tunnels(const Egress *asks, const Egress *egress, GError **error);

/* Adds a warning to `policy` for each `ask` setting that will have no effect. Call it once the
 * policy is complete. */
void approval_rules_warn(Policy *policy);

/* Whether a request must wait for an approval under the rules `asks`. A server may read several
 * spellings as one path, so a path that could be read as a listed one also waits. */
bool approval_rules_match(const Egress *asks, const Host *host, uint16_t port, Span method,
                          Span path);
