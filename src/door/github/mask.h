/* Hides the tokens that GitHub puts in its own REST responses, before those reach the sandbox. They
 * are short-lived, but give access to private repositories: "temp_clone_token", and the query of a
 * private file's "download_url". The door passes each JSON response through this as a stream. No
 * I/O. */
#pragma once

#include "base/span.h"

/* The state for one response. Starts zeroed. */
typedef struct {
    char word[24]; /* the start of the current string */
    size_t word_len;
    bool in_string;
    bool escaped;
    enum {
        MASK_NOTHING,
        MASK_QUERY,
        MASK_ALL,
    } mode, next_mode; /* what to hide in the current string, and in the next one */
} Mask;

/* Overwrites such tokens with asterisks in `bytes`, the next piece of the response. A piece may end
 * anywhere. */
void mask_apply(Mask *mask, char *bytes, size_t len);
