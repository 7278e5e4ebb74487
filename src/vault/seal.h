/* Authenticated encryption with XChaCha20-Poly1305, from libsodium. The secret stores use it,
 * through keys.h, for values and for their keys. An encrypted ("sealed") text is the base64 of a
 * random nonce followed by the ciphertext. */
#pragma once

#include "base/span.h"

enum {
    SEAL_KEY_BYTES = 32
};

typedef struct {
    unsigned char bytes[SEAL_KEY_BYTES];
} SealKey;

/* Fills `key` with random bytes. */
void seal_key_make(SealKey *key);
void seal_key_wipe(SealKey *key);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SealKey, seal_key_wipe)

/* Encrypts `plain`. `binding` is associated data: it is not stored, and seal_open() must be given
 * the same text. */
char *seal_close(const SealKey *key, const char *binding, Span plain);

/* Decrypts `sealed`. Returns NULL unless it is an unaltered result of seal_close() with this `key`
 * and `binding`. The result is wiped when it is freed. */
GBytes *seal_open(const SealKey *key, const char *binding, const char *sealed);

/* Copies `bytes` into `key`. Returns false if `bytes` is NULL or does not have a key's length. */
bool seal_key_from(SealKey *key, GBytes *bytes);
