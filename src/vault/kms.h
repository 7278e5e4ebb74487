/* Encrypts and decrypts a value's own key with a master key in AWS KMS, for keys.c. It signs its
 * requests with the AWS credentials in the environment, and retries those that may succeed
 * later. */
#pragma once

#include "net/settings.h"
#include "vault/seal.h"

/* Returns `key` encrypted by KMS, in base64. `arn` names a KMS key or alias. `context` is the KMS
 * encryption context, an object of strings, which decryption must repeat. */
char *kms_wrap(const NetSettings *net, const char *arn, json_t *context, const SealKey *key,
               GError **error);

/* Decrypts `wrapped`, a result of kms_wrap() with the same `context`, into `key`. */
bool kms_unwrap(const NetSettings *net, const char *arn, json_t *context, const char *wrapped,
                SealKey *key, GError **error);
