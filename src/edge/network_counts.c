#include "edge/network_counts.h"

struct NetworkCounts {
    json_t *lists;
    json_t *by_key; /* Jansson seeds its hash, and a run chooses these keys */
};

typedef enum {
    OUTCOME_DENIED,
    OUTCOME_FAILED,
    OUTCOME_ALLOWED,
} Outcome;

static const char *const outcome_names[] = {
    [OUTCOME_DENIED] = "denied",
    [OUTCOME_FAILED] = "failed",
    [OUTCOME_ALLOWED] = "allowed",
};

static Outcome outcome_of(const NetworkDecision *item)
{
    if (!item->reason)
        return OUTCOME_ALLOWED;
    return g_str_equal(item->reason, NETWORK_UPSTREAM_FAILED) ||
                   g_str_equal(item->reason, NETWORK_CUT_OFF)
               ? OUTCOME_FAILED
               : OUTCOME_DENIED;
}

const char *network_decision_name(const NetworkDecision *item)
{
    return outcome_names[outcome_of(item)];
}

NetworkCounts *network_counts_new(void)
{
    NetworkCounts *counts = g_new(NetworkCounts, 1);
    *counts = (NetworkCounts){json_pack("{s:[], s:[], s:[]}", "allowed", "denied", "failed"),
                              json_object()};
    return counts;
}

void network_counts_free(NetworkCounts *counts)
{
    if (!counts)
        return;
    json_decref(counts->lists);
    json_decref(counts->by_key);
    g_free(counts);
}

enum {
    KEY_MAX = 384
};

static json_t *find(const NetworkCounts *counts, const NetworkDecision *item, char key[KEY_MAX])
{
    g_snprintf(key, KEY_MAX, "%d %s %s", item->port, item->reason ? item->reason : "", item->host);
    return json_object_get(counts->by_key, key);
}

json_t *network_counts_add(NetworkCounts *counts, const NetworkDecision *item, json_int_t requests)
{
    Outcome outcome = outcome_of(item);
    const NetworkDecision others = {"(others)", 0,
                                    outcome == OUTCOME_DENIED ? "too_many_hosts" : item->reason,
                                    "there were too many hosts to list them all"};
    json_t *list = json_object_get(counts->lists, outcome_names[outcome]);
    char key[KEY_MAX];
    json_t *entry = find(counts, item, key);
    if (!entry && json_array_size(list) >= NETWORK_COUNTS_MAX) {
        item = &others;
        entry = find(counts, item, key);
    }
    if (entry) {
        json_t *count = json_object_get(entry, "requests");
        json_integer_set(count, MIN(json_integer_value(count) + requests, NETWORK_COUNT_MAX));
        return entry;
    }
    entry = json_pack("{s:s, s:o*, s:I, s:s*, s:s*, s:s*}", "host", item->host, "port",
                      item->port ? json_integer(item->port) : NULL, "requests", requests, "reason",
                      item->reason, "message", item->reason ? item->message : NULL, "allow",
                      item->allow);
    json_object_set_nocheck(counts->by_key, key, entry);
    json_array_append_new(list, entry);
    return entry;
}

json_t *network_counts_add_json(NetworkCounts *counts, json_t *entry)
{
    NetworkDecision item = {.message = ""};
    json_int_t requests = 1;
    if (!json_take(entry, NULL, "{s:s, s?i, s?I, s?s, s?s, s?s}", "host", &item.host, "port",
                   &item.port, "requests", &requests, "reason", &item.reason, "message",
                   &item.message, "allow", &item.allow))
        return NULL;
    requests = CLAMP(requests, 1, NETWORK_COUNT_MAX);
    json_t *counted = network_counts_add(counts, &item, requests);
    return json_get_integer(counted, "requests") == requests ? counted : NULL;
}

json_t *network_counts_of_lines(Span lines)
{
    g_autoptr(NetworkCounts) counts = network_counts_new();
    for (Span line; span_take(&lines, '\n', &line);) {
        g_autoptr(json_t) entry = json_parse(line, NULL);
        network_counts_add_json(counts, entry);
    }
    return network_counts_to_json(counts);
}

json_t *network_counts_to_json(const NetworkCounts *counts)
{
    return json_incref(counts->lists);
}
