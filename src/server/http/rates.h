/* The server's rate limits. Each function counts one request against an allowance, and returns
 * false if the allowance is used up.
 *
 * A client with no valid credential is known only by its IP address, which it may share with
 * members, GitHub or Slack. So a request that has a valid credential is never refused because of
 * its address. */
#pragma once

#include "server/http/call.h"

/* Counts an authenticated request. `id` is the id of the API token, or of the run that is
 * reading its project's history. */
bool rates_allow_token(const Call *call, const char *id);

/* Counts, by address, a request that has failed and had no valid credential. */
bool rates_allow_failure(const Call *call);

/* Counts an attempt to sign in with GitHub, by address and for the whole server. Call it before
 * asking GitHub who the user is. */
bool rates_allow_sign_in(const Call *call);
