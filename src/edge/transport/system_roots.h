/* Makes the edge trust this machine's own root certificates when it verifies upstream servers.
 * tls.c calls it. */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

/* Has `context` trust OpenSSL's default certificate directory and its default bundle file; some
 * systems have only one of them. The directory is read on demand. The bundle has to be parsed
 * whole, which is slow, so it is read only after a chain has failed without it. False on
 * failure. */
bool system_roots_trust(SSL_CTX *context);
