/* Signs a JSON Web Token with an RSA key (RS256, RFC 7518 section 3.3), for the helpers that prove
 * who they are to GitHub or to Google. It needs libcrypto, which `postern` does not link. */
#pragma once

#include "base/json.h"

/* Returns the JWT with these `claims`. Returns NULL unless `pem` is an RSA private key in PEM with
 * no passphrase. */
char *rs256_sign(Span pem, const json_t *claims);
