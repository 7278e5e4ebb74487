/* Finds the token counts in a model's response, for meter.c. It reads JSON, server-sent events, or
 * the payloads of WebSocket messages, from Anthropic, OpenAI (Responses and Chat) or Gemini. Input
 * is untrusted and may be split anywhere. No I/O, no allocation.
 *
 * Each of those formats is a series of JSON objects with something harmless between them, so one
 * pass that follows strings and nesting reads them all. A "usage" object counts only at the place
 * where the provider puts it, so the model cannot forge one in its own output. */
#pragma once

#include "base/span.h"

#include <stdint.h>

typedef struct {
    uint64_t input; /* prompt tokens, including the cached ones */
    uint64_t cached;
    uint64_t output; /* including reasoning tokens */
} Tokens;

enum {
    USAGE_KEY_BYTES_MAX = 32,
    USAGE_DEPTH_MAX = 6,
    USAGE_COUNTERS = 8,
};

/* The state of the scan of one response. Starts zeroed. */
typedef struct {
    /* The highest value seen for each kind of count, since streams repeat running totals. */
    uint64_t counters[USAGE_COUNTERS];
    uint64_t text_bytes; /* the size of the text that the model wrote, for an estimate */
    bool is_final;       /* the provider has counted the output, and not only the prompt */

    size_t depth;                    /* from here on, the private state of the JSON scanner */
    uint8_t places[USAGE_DEPTH_MAX]; /* what each open object is */
    bool in_string;
    bool escaped;
    char string[USAGE_KEY_BYTES_MAX];
    size_t string_len;
    uint8_t key; /* of the value being read */
    uint64_t number;
    uint64_t sums[USAGE_COUNTERS]; /* over the list of iterations being read */
} UsageScan;

/* Consumes *in up to the end of the next top-level JSON object, and returns true. If no object ends
 * in *in, consumes all of it and returns false. */
bool usage_scan_take(UsageScan *scan, Span *in);

/* The counts that have been found so far. */
Tokens usage_scan_tokens(const UsageScan *scan);
