/* Finds the registries and their logins in the user's ~/.npmrc, for --personal. The file is the
 * user's own, and so is trusted. No other setting of it is taken, since any could hold a token. */
#pragma once

#include "policy/packages/private_registries.h"

enum {
    NPMRC_BYTES_MAX = 256 << 10
};

/* Adds what the file has to `registries`, or does nothing if there is no file. What cannot be used
 * is noted in registries->left. `policy` is that of the run which is to get the registries. */
void npmrc_find_registries(PrivateRegistries *registries, const Policy *policy);

/* Does the same for the file's `text`. `egress` has the run's network rules. */
void npmrc_parse(PrivateRegistries *registries, const Egress *egress, Span text);
