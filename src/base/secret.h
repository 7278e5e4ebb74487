/* A secret value with a name, such as a token and the variable that it came from. Its memory is
 * wiped when it is freed. The type is opaque and has no JSON form, so that it cannot end up in a
 * record or a log by accident. */
#pragma once

#include "base/error.h"
#include "base/span.h"

enum {
    SECRET_BYTES_MAX = 16 * 1024,
    SECRET_COUNT_MAX = 256
};

typedef struct Secret Secret;

Secret *secret_new(const char *name, Span value);
void secret_free(Secret *secret);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secret, secret_free)

const char *secret_name(const Secret *secret);

/* The value. A NUL follows its last byte, so `data` can be used as a C string. */
Span secret_reveal(const Secret *secret);

/* An array of Secret that owns its members. */
GPtrArray *secret_list_new(void);
const Secret *secret_list_find(const GPtrArray *secrets, const char *name);

/* Writes the list to an anonymous file, and returns its descriptor or -1. That is how secrets reach
 * a helper program: never in arguments or the environment. `secrets` may be NULL. A value that has
 * a NUL is an error. */
int secret_list_to_fd(const GPtrArray *secrets, GError **error);

/* Reads a list that secret_list_to_fd() wrote, and then empties the file. */
GPtrArray *secret_list_from_fd(int fd, GError **error);
