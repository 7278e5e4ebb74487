#include "selftest/probe.h"

#include "base/text.h"
#include "base/yaml.h"

extern const char data_selftest[];

static const char *const judges[] = {
    [JUDGE_SEEN] = "seen",           [JUDGE_SURVIVOR] = "survivor", [JUDGE_ORPHAN] = "orphan",
    [JUDGE_PROCESSES] = "processes", [JUDGE_CPUS] = "cpus",         [JUDGE_LIMIT] = "limit",
    [JUDGE_GATE] = "gate",
};

static bool take_probe(json_t *row, json_t *group, Probe *probe, GError **error)
{
    const char *judge = judges[JUDGE_SEEN];
    json_object_update_missing(row, group);
    if (!json_take(
            row, error,
            "{s:s, s:s, s:s, s:s, s:s, s?s, s?s, s?s, s?s, s?s, s?s, s?i, s?b, s?b, s?b, s?b !}",
            "name", &probe->name, "title", &probe->title, "tries", &probe->tries, "script",
            &probe->script, "run", &probe->run, "before", &probe->before, "seen", &probe->seen,
            "flags", &probe->flags, "needs", &probe->needs, "code", &probe->code, "judge", &judge,
            "bound", &probe->bound, "honest", &probe->honest, "alone", &probe->alone, "steers",
            &probe->steers, "terminal", &probe->terminal))
        return false;
    for (probe->judge = 0; probe->judge < G_N_ELEMENTS(judges); probe->judge++)
        if (g_str_equal(judge, judges[probe->judge]))
            return true;
    return fail_internal(error, "the probe %s has an unknown judge", probe->name);
}

static bool take_group(ProbeTable *table, json_t *group, GError **error)
{
    g_autoptr(json_t) shared = json_copy(group);
    json_object_del(shared, "probes");
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (json_object_get(group, "probes"), i, row) {
        Probe probe = {0};
        if (!take_probe(row, shared, &probe, error))
            return false;
        g_array_append_val(table->probes, probe);
    }
    return true;
}

static bool keep_only(GArray *probes, char **names, GError **error)
{
    g_autofree const char **known = g_new0(const char *, probes->len + 1);
    for (guint i = 0; i < probes->len; i++)
        known[i] = g_array_index(probes, Probe, i).name;
    for (char **name = names; *name; name++) {
        if (g_strv_contains(known, *name))
            continue;
        const char *nearest = text_nearest(*name, known);
        return nearest ? fail(error, "there is no probe \"%s\"; did you mean %s?", *name, nearest)
                       : fail(error, "there is no probe \"%s\"", *name);
    }
    for (guint i = probes->len; i-- > 0;)
        if (!g_strv_contains((const char *const *)names, known[i]))
            g_array_remove_index(probes, i);
    return true;
}

bool probe_table_load(ProbeTable *table, char **names, GError **error)
{
    g_autoptr(YamlNode) tree = yaml_read("selftest.yaml", span_of(data_selftest), error);
    if (!tree)
        return false;
    table->source = yaml_to_json(tree);
    table->probes = g_array_new(FALSE, FALSE, sizeof(Probe));
    json_t *groups = NULL;
    if (!json_take(table->source, error, "{s:s, s:s, s:s, s:o !}", "sample", &table->sample,
                   "inside", &table->inside, "outside", &table->outside, "groups", &groups))
        return false;
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!take_group(table, json_array_get(groups, i), error))
            return false;
    return !names[0] || keep_only(table->probes, names, error);
}

void probe_table_clear(ProbeTable *table)
{
    json_decref(table->source);
    g_clear_pointer(&table->probes, g_array_unref);
}
