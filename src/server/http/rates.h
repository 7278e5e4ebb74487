/* How often a caller may ask. Each function takes one request from an allowance, and is false if
 * none is left. One with no valid credential is known by their address, which they may share with
 * members, GitHub or Slack. So what has a valid credential is never refused for its address. */
#pragma once

#include "server/http/call.h"

/* `id` is that of a token, or of a run that reads its project's history. */
bool rates_allow_token(const Call *call, const char *id);

/* For a request that had no valid credential, and has failed. */
bool rates_allow_failure(const Call *call);

/* Before GitHub is asked who a visitor is. */
bool rates_allow_sign_in(const Call *call);
