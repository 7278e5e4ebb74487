/* The machine's own trust roots, for upstream connections. */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

/* Trusts OpenSSL's default directory and its default bundle; some systems have only one of them.
 * The directory is read on demand. The bundle has to be parsed whole, so it is read only once a
 * chain has failed without it. */
bool system_roots_trust(SSL_CTX *context);
