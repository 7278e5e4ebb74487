/* Counts the requests that a run makes to its model, and the tokens that they use, and refuses
 * further requests once the run's budget is spent. agent_traffic.c and exchange.c feed it. No I/O.
 *
 * A request is charged an estimate from its first byte until the provider's own count replaces it,
 * so one that is abandoned, or whose answer has no count, is still paid for. */
#pragma once

#include "base/json.h"
#include "edge/agent/event_stream.h"
#include "edge/agent/usage_scan.h"
#include "edge/decide/refusal.h"

/* The limits of --max-requests and --max-tokens. Zero is no limit. */
typedef struct {
    uint64_t requests;
    uint64_t tokens;
} Budget;

/* The totals of one run. Starts zeroed, except for `budget` and the callback. */
typedef struct {
    Budget budget;
    uint64_t requests;
    uint64_t estimated; /* how many of those requests have no token count from the provider */
    Tokens tokens;
    const char *reached; /* the limit that has refused a request: "requests", "tokens" or NULL */
    void (*on_change)(void *data); /* called when a total has changed; may be NULL */
    void *data;
} Meter;

/* Starts the totals from `usage`, an earlier result of meter_to_json(), or NULL. */
void meter_resume(Meter *meter, const json_t *usage);

/* The state of one request to the model. Starts zeroed. While `meter` is NULL the request is not
 * one to count, and the metering_*() functions do nothing. */
typedef struct {
    Meter *meter;
    bool is_socket; /* a WebSocket, on which each message from the client counts as a request */
    bool is_free;   /* the provider answered with an error, so no estimate is charged */
    bool is_event_stream; /* the response is in AWS's binary framing */
    EventStream events;
    uint64_t sent_bytes;
    UsageScan scan;
    Tokens charged; /* what this request has added to the meter so far */
    bool is_estimate;
} Metering;

/* Counts a request. If the budget is spent, sets `refusal` and returns false instead. */
bool metering_admit(Metering *metering, Refusal *refusal);

/* Report the size of each piece of the request body, the status of the response, and each piece of
 * the response body. Each call brings the meter up to date. */
void metering_sent(Metering *metering, size_t bytes);
void metering_status(Metering *metering, unsigned status);
void metering_received(Metering *metering, Span data);

/* Returns the record's "usage" object. */
json_t *meter_to_json(const Meter *meter);
