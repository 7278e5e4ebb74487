#include "summary/traffic.h"

#include "base/text.h"
#include "edge/network_counts.h"
#include "model/record_facts.h"

void summary_add_approvals(Lines *lines, const Record *record)
{
    size_t count = json_array_size(record->approvals), shown = MIN(count, lines->rows_max);
    lines_about(lines, "approvals", LINE_FACT);
    for (size_t i = 0; i < shown; i++) {
        const json_t *each = json_array_get(record->approvals, i);
        lines_begin(lines, i == 0 ? "asked" : "");
        lines_add(lines, STYLE_PLAIN, "%.100s", json_get_text(each, "what"));
        lines_add(lines, STYLE_DIM, "  %s%s%s", json_get_string(each, "outcome") ?: "undecided",
                  *json_get_text(each, "by") ? " by " : "", json_get_text(each, "by"));
    }
    lines_add_remainder(lines, (json_int_t)count, shown);
}

void summary_add_usage(Lines *lines, const Record *record)
{
    const json_t *usage = record->usage;
    json_int_t requests = json_get_integer(usage, "requests");
    if (requests == 0)
        return;
    lines_about(lines, "usage", LINE_FACT);
    lines_begin(lines, "model");
    lines_add(lines, STYLE_PLAIN, "%lld request%s, %lld tokens in (%lld cached), %lld out",
              requests, text_plural(requests), json_get_integer(usage, "input_tokens"),
              json_get_integer(usage, "cached_tokens"), json_get_integer(usage, "output_tokens"));
    if (json_get_integer(usage, "estimated_requests") > 0)
        lines_add(lines, STYLE_DIM, "  estimated for %lld",
                  json_get_integer(usage, "estimated_requests"));
}

typedef struct {
    const Record *record;
    bool takes_rules; /* `postern allow` can still add to the run's rules */
} Advice;

/* `rule` is the value of --allow that would have let a request through. */
static void add_advice(Lines *lines, const Advice *advice, const char *rule)
{
    if (g_strv_contains((const char *const *)advice->record->allowed_later, rule)) {
        lines_add(lines, STYLE_DIM, "  until it was allowed");
        return;
    }
    g_autofree char *word = text_shell_word(rule);
    lines_add(lines, STYLE_DIM, "  to allow it: ");
    if (advice->takes_rules)
        lines_add(lines, STYLE_COMMAND, "postern allow %s %s", word, advice->record->id);
    else
        lines_add(lines, STYLE_COMMAND, "--allow %s", word);
}

static void add_host(Lines *lines, const Advice *advice, const json_t *entry, bool has_failed)
{
    json_int_t port = json_get_integer(entry, "port"),
               requests = json_get_integer(entry, "requests");
    const char *why = json_get_string(entry, "message");
    lines_add(lines, why ? STYLE_WARN : STYLE_PLAIN, "%s", json_get_text(entry, "host"));
    if (port != 0 && port != 443)
        lines_add(lines, why ? STYLE_WARN : STYLE_PLAIN, ":%lld", port);
    if (json_get_string(entry, "allow")) {
        add_advice(lines, advice, json_get_text(entry, "allow"));
    } else if (why && has_failed) {
        lines_add(lines, STYLE_DIM, "  %lld request%s: %s", requests, text_plural(requests), why);
    } else if (why) {
        lines_add(lines, STYLE_DIM, "  %s", why);
    } else {
        lines_add(lines, STYLE_DIM, "  %lld request%s", requests, text_plural(requests));
    }
}

/* A brief summary leaves out the hosts that an agent calls but does not need. */
static void add_list(Lines *lines, const Advice *advice, const char *label, const json_t *entries,
                     bool have_failed)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        if (lines->rows_max != SIZE_MAX && json_member_is(entry, "reason", NETWORK_NOT_NEEDED))
            continue;
        if (count++ < lines->rows_max) {
            lines_begin(lines, count == 1 ? label : "");
            add_host(lines, advice, entry, have_failed);
        }
    }
    lines_add_remainder(lines, (json_int_t)count, MIN(count, lines->rows_max));
}

void summary_add_hosts(Lines *lines, const Record *record, bool is_local)
{
    Advice advice = {record,
                     is_local && !record_has_ended(record) && record->purpose == PURPOSE_USERS};
    lines_about(lines, "hosts", LINE_FACT);
    for (char **rule = record->allowed_later; *rule; rule++) {
        lines_begin(lines, rule == record->allowed_later ? "allowed" : "");
        lines_add(lines, STYLE_PLAIN, "%s", *rule);
        lines_add(lines, STYLE_DIM, "  by postern allow");
    }
    add_list(lines, &advice, "used", json_object_get(record->network, "allowed"), false);
    add_list(lines, &advice, "blocked", json_object_get(record->network, "denied"), false);
    add_list(lines, &advice, "failed", json_object_get(record->network, "failed"), true);
}
