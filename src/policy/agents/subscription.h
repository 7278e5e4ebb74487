/* Lets Claude Code use the token of a Claude subscription that the user has exported. Only
 * agent_grant.c calls it. This module does no I/O.
 *
 * Anthropic's terms are reported to forbid other products to store or broker such a token. So it is
 * an exposed connection (see login.h): the real value goes into the sandbox, with the user's
 * consent. The edge knows it only in order to refuse every other credential on that host, and it is
 * never written to disk (see credentials/run_secrets.h). */
#pragma once

#include "policy/agents/settings/types.h"
#include "policy/grants.h"

#define SUBSCRIPTION_VARIABLE "CLAUDE_CODE_OAUTH_TOKEN"
#define SUBSCRIPTION_PROVIDER "anthropic"

/* For an agent that has no API key: whether the run is to use the token. */
bool subscription_is_usable(const Policy *policy, const AgentSettings *settings);

/* Puts the token into the sandbox as the only credential for `host`, which the caller allows. */
bool subscription_grant(Policy *policy, const AgentSettings *settings, const char *host,
                        GError **error);

/* Returns what to tell a user who has no key about subscriptions, or NULL if there is nothing. */
const char *subscription_advice(const AgentSettings *settings);
