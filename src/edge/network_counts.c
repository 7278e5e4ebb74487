#include "edge/network_counts.h"

struct Tally {
    json_t *lists;
    json_t *by_key; /* Jansson seeds its hash, and a run chooses these keys */
};

const char *tally_decision(const TallyItem *item)
{
    if (!item->reason)
        return "allowed";
    return g_str_equal(item->reason, TALLY_UPSTREAM_FAILED) ||
                   g_str_equal(item->reason, TALLY_CUT_OFF)
               ? "failed"
               : "denied";
}

Tally *tally_new(void)
{
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){json_pack("{s:[], s:[], s:[]}", "allowed", "denied", "failed"), json_object()};
    return tally;
}

void tally_free(Tally *tally)
{
    if (!tally)
        return;
    json_decref(tally->lists);
    json_decref(tally->by_key);
    g_free(tally);
}

enum {
    KEY_MAX = 384
};

static json_t *find(const Tally *tally, const TallyItem *item, char key[KEY_MAX])
{
    g_snprintf(key, KEY_MAX, "%d %s %s", item->port, item->reason ? item->reason : "", item->host);
    return json_object_get(tally->by_key, key);
}

json_t *tally_add(Tally *tally, const TallyItem *item, json_int_t requests)
{
    const char *decision = tally_decision(item);
    const TallyItem others = {"(others)", 0,
                              g_str_equal(decision, "denied") ? "too_many_hosts" : item->reason,
                              "there were too many hosts to list them all"};
    json_t *list = json_object_get(tally->lists, decision);
    char key[KEY_MAX];
    json_t *entry = find(tally, item, key);
    if (!entry && json_array_size(list) >= TALLY_ENTRIES_MAX) {
        item = &others;
        entry = find(tally, item, key);
    }
    if (entry) {
        json_t *count = json_object_get(entry, "requests");
        json_integer_set(count, json_integer_value(count) + requests);
        return NULL;
    }
    entry = json_pack("{s:s, s:o*, s:I, s:s*, s:s*, s:s*}", "host", item->host, "port",
                      item->port ? json_integer(item->port) : NULL, "requests", requests, "reason",
                      item->reason, "message", item->reason ? item->message : NULL, "allow",
                      item->allow);
    json_object_set_nocheck(tally->by_key, key, entry);
    json_array_append_new(list, entry);
    return entry;
}

json_t *tally_add_json(Tally *tally, json_t *entry)
{
    TallyItem item = {.message = ""};
    json_int_t requests = 1;
    if (!json_take(entry, NULL, "{s:s, s?i, s?I, s?s, s?s, s?s}", "host", &item.host, "port",
                   &item.port, "requests", &requests, "reason", &item.reason, "message",
                   &item.message, "allow", &item.allow))
        return NULL;
    return tally_add(tally, &item, CLAMP(requests, 1, G_MAXUINT32));
}

bool tally_add_all(Tally *tally, const json_t *lists)
{
    const char *name = NULL;
    json_t *own = NULL;
    json_object_foreach (tally->lists, name, own) {
        const json_t *list = json_object_get(lists, name);
        if (!json_is_array(list))
            return false;
        for (size_t i = 0; i < json_array_size(list); i++)
            tally_add_json(tally, json_array_get(list, i));
    }
    return true;
}

json_t *tally_to_json(const Tally *tally)
{
    return json_incref(tally->lists);
}
