/* JSON Web Tokens (RFC 7519), as far as brokering needs them. No signature is checked. Pure. */
#pragma once

#include "base/json.h"

/* Base64url with no padding (RFC 7515 section 2). */
char *jwt_base64(Span bytes);

/* In seconds since the epoch; 0 if it is no JWT, or does not say. */
gint64 jwt_expiry(const char *token);

/* A random JWT that is far from expiring, with those claims of `token` whose names are listed in
 * `kept`. They may be at the top or one level down, and stay where they are. */
char *jwt_make_placeholder(const char *token, const json_t *kept);
