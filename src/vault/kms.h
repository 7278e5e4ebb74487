/* AWS KMS's Encrypt and Decrypt, with the credentials of the environment. */
#pragma once

#include "net/settings.h"
#include "vault/seal.h"

/* `arn` is a key's or an alias's, as the config has checked it. `context` is a map of strings. */
char *kms_wrap(const NetSettings *net, const char *arn, json_t *context, const SealKey *key,
               GError **error);
bool kms_unwrap(const NetSettings *net, const char *arn, json_t *context, const char *wrapped,
                SealKey *key, GError **error);
