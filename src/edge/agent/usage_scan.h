/* Finds the token counts in a model's response: JSON, server-sent events, or the payloads of
 * WebSocket messages, from Anthropic, OpenAI (Responses and Chat) or Gemini. Input is untrusted and
 * may be split anywhere. No I/O, no allocation.
 *
 * Each of those is a series of JSON objects with something harmless between them, so one pass that
 * follows strings and nesting reads them all. Only a usage object in the provider's own place
 * counts, never one that the model wrote. */
#pragma once

#include "base/span.h"

#include <stdint.h>

typedef struct {
    uint64_t input; /* the cached ones included */
    uint64_t cached;
    uint64_t output; /* reasoning included */
} Tokens;

enum {
    USAGE_KEY_BYTES_MAX = 32,
    USAGE_DEPTH_MAX = 6,
    USAGE_COUNTERS = 8,
};

/* Starts zeroed. */
typedef struct {
    uint64_t
        counters[USAGE_COUNTERS]; /* the highest of each, since streams repeat running totals */
    uint64_t text_bytes;          /* of what the model wrote */
    bool is_final;                /* the output has been counted, and not only the prompt */

    size_t depth;
    uint8_t places[USAGE_DEPTH_MAX]; /* what each open object is */
    bool in_string;
    bool escaped;
    char string[USAGE_KEY_BYTES_MAX];
    size_t string_len;
    uint8_t key; /* of the value being read */
    uint64_t number;
    uint64_t sums[USAGE_COUNTERS]; /* over the list of iterations being read */
} UsageScan;

/* Reads to the end of the next object, and is true, or else reads all of *in. */
bool usage_scan_take(UsageScan *scan, Span *in);

Tokens usage_scan_tokens(const UsageScan *scan);
