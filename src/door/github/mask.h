/* GitHub's REST answers hold short-lived tokens of their own: "temp_clone_token", and the query of
 * a private file's "download_url". This stars them out of a stream of JSON. No I/O. */
#pragma once

#include "base/span.h"

/* Starts zeroed. */
typedef struct {
    char word[24]; /* the start of the current string */
    size_t word_len;
    bool in_string;
    bool escaped;
    enum {
        MASK_NOTHING,
        MASK_QUERY,
        MASK_ALL,
    } mode, next_mode;
} Mask;

/* In place; the length stays. */
void mask_apply(Mask *mask, char *bytes, size_t len);
