#include "edge/agent/meter.h"

enum {
    BYTES_PER_TOKEN = 4,
    EVENT_PIECE_BYTES = 1024,
};

static void note_change(const Meter *meter)
{
    if (meter->on_change)
        meter->on_change(meter->data);
}

static bool is_out_of_requests(const Meter *meter)
{
    return meter->budget.requests && meter->requests >= meter->budget.requests;
}

/* The limit that has nothing left, or NULL. */
static const char *spent_limit(const Meter *meter)
{
    uint64_t tokens = meter->budget.tokens;
    if (is_out_of_requests(meter))
        return "requests";
    return tokens && meter->tokens.input + meter->tokens.output >= tokens ? "tokens" : NULL;
}

static uint64_t figure(const json_t *usage, const char *name)
{
    return (uint64_t)MAX(json_get_integer(usage, name), 0);
}

void meter_resume(Meter *meter, const json_t *usage)
{
    meter->requests = figure(usage, "requests");
    meter->estimated = figure(usage, "estimated_requests");
    meter->tokens = (Tokens){.input = figure(usage, "input_tokens"),
                             .cached = figure(usage, "cached_tokens"),
                             .output = figure(usage, "output_tokens")};
    meter->reached = json_get_string(usage, "budget_reached") ? spent_limit(meter) : NULL;
    note_change(meter);
}

static bool has_room(Meter *meter, Refusal *refusal)
{
    const Budget *budget = &meter->budget;
    if (!spent_limit(meter))
        return true;
    meter->reached = spent_limit(meter);
    note_change(meter);
    return refuse(refusal, REFUSAL_BUDGET,
                  "the run has spent its budget (--max-%s %" G_GUINT64_FORMAT ")", meter->reached,
                  is_out_of_requests(meter) ? budget->requests : budget->tokens);
}

bool metering_admit(Metering *metering, Refusal *refusal)
{
    if (!metering->meter)
        return true;
    if (!has_room(metering->meter, refusal))
        return false;
    metering->meter->requests++;
    note_change(metering->meter);
    return true;
}

static void charge(Metering *metering)
{
    Tokens due = usage_scan_tokens(&metering->scan);
    bool is_estimate = !metering->scan.is_final && !metering->is_free && metering->sent_bytes > 0;
    if (is_estimate) {
        due.input = due.input ?: metering->sent_bytes / BYTES_PER_TOKEN;
        due.output = MAX(due.output, metering->scan.text_bytes / BYTES_PER_TOKEN);
    }
    if (is_estimate == metering->is_estimate && memcmp(&due, &metering->charged, sizeof due) == 0)
        return;
    Meter *meter = metering->meter;
    meter->tokens.input = meter->tokens.input - metering->charged.input + due.input;
    meter->tokens.cached = meter->tokens.cached - metering->charged.cached + due.cached;
    meter->tokens.output = meter->tokens.output - metering->charged.output + due.output;
    meter->estimated = meter->estimated - metering->is_estimate + is_estimate;
    metering->charged = due;
    metering->is_estimate = is_estimate;
    note_change(meter);
}

void metering_sent(Metering *metering, size_t bytes)
{
    metering->sent_bytes += bytes;
    if (metering->meter)
        charge(metering);
}

void metering_status(Metering *metering, unsigned status)
{
    metering->is_free = status >= 400;
    /* A WebSocket's opening was counted in case the server answered it as a plain request. */
    if (metering->is_socket && (status == 101 || metering->is_free)) {
        metering->meter->requests--;
        note_change(metering->meter);
    }
    if (metering->meter)
        charge(metering);
}

static void scan_events(Metering *metering, Span data)
{
    while (data.len > 0) {
        bool whole = usage_scan_take(&metering->scan, &data);
        charge(metering);
        if (whole && metering->is_socket && metering->scan.is_final)
            *metering = (Metering){.meter = metering->meter, .is_socket = true};
    }
}

void metering_received(Metering *metering, Span data)
{
    if (metering->meter && !metering->is_event_stream)
        scan_events(metering, data);
    while (metering->meter && metering->is_event_stream && data.len > 0) {
        char events[EVENT_PIECE_BYTES];
        scan_events(metering, event_stream_take(&metering->events, &data, events, sizeof events));
    }
}

json_t *meter_to_json(const Meter *meter)
{
    const Budget *budget = &meter->budget;
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:s?}", "requests",
                     (json_int_t)meter->requests, "estimated_requests",
                     (json_int_t)meter->estimated, "input_tokens", (json_int_t)meter->tokens.input,
                     "cached_tokens", (json_int_t)meter->tokens.cached, "output_tokens",
                     (json_int_t)meter->tokens.output, "max_requests", (json_int_t)budget->requests,
                     "max_tokens", (json_int_t)budget->tokens, "budget_reached", meter->reached);
}
