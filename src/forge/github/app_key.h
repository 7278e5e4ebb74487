/* Signs with the private key of a GitHub App, to prove to GitHub that a request comes from the App.
 * token.c calls this. Only the postern-forge helper ever reads the key. */
#pragma once

#include "base/error.h"

/* Returns a JWT (RFC 7519) that authenticates the App `app_id` for nine minutes. `key_file` is the
 * path of its RSA key in PEM. Fails if every user can read that file. */
char *app_key_sign(const char *app_id, const char *key_file, GError **error);
