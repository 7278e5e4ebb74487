/* Counts a run's model requests and tokens, and holds it to its budget. No I/O.
 *
 * A request is charged an estimate from its first byte until the provider's own count replaces it,
 * so one that is abandoned, or whose answer has no count, is still paid for. */
#pragma once

#include "base/json.h"
#include "edge/agent/usage_scan.h"
#include "edge/decide/refusal.h"

/* Zero is no limit. */
typedef struct {
    uint64_t requests;
    uint64_t tokens;
} Budget;

/* Starts zeroed, but for the budget. */
typedef struct {
    Budget budget;
    uint64_t requests;
    uint64_t estimated; /* those of them that have no count from the provider */
    Tokens tokens;
    const char *reached; /* "requests" or "tokens", once something has been refused */
} Meter;

/* One exchange on a model route. Starts zeroed, and does nothing while `meter` is NULL. */
typedef struct {
    Meter *meter;
    bool is_socket; /* each message from the client is a request */
    bool is_free;   /* the provider answered with an error */
    uint64_t sent_bytes;
    UsageScan scan;
    Tokens charged;
    bool is_estimate;
} Metering;

/* False, with `refusal` set, if the budget is spent. Otherwise counts a request. */
bool metering_admit(Metering *metering, Refusal *refusal);

void metering_sent(Metering *metering, size_t bytes);
void metering_status(Metering *metering, unsigned status);
void metering_received(Metering *metering, Span data);

/* The record's "usage". */
json_t *meter_to_json(const Meter *meter);
