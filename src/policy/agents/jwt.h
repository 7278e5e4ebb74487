/* Reads JSON Web Tokens (RFC 7519), and makes placeholders that look like them. login.c uses it for
 * agents that decode their own access token. No signature is checked, so a claim read here must not
 * be used to authenticate anyone. This module does no I/O. */
#pragma once

#include "base/json.h"

/* Encodes `bytes` as base64url with no padding (RFC 7515 section 2). */
char *jwt_base64(Span bytes);

/* Returns the token's "exp" claim in seconds since the epoch, or 0 if `token` is not a JWT or has
 * no such claim. */
gint64 jwt_expiry(const char *token);

/* Returns a JWT with a random signature that expires in about a year. It copies from the real
 * `token` only the claims named in the array `kept`. Such a claim may be at the top level or inside
 * one object, and keeps its position. */
char *jwt_make_placeholder(const char *token, const json_t *kept);
