#include "run/monitor/limit_report.h"

bool limit_report_describe(const Config *config, const Limits *limits, LimitEnforcement enforcement,
                           const Observer *observer, Record *record, GError **error)
{
    const struct {
        const char *name;
        uint64_t value;
        Enforcement enforced;
    } rows[] = {
        {"pids", limits->pids, enforcement.pids},
        {"memory", limits->memory_bytes, enforcement.memory},
        {"cpus", limits->millicpus, enforcement.cpus},
        {"disk", limits->disk_bytes, enforcement.disk},
        {"time", limits->timeout_ms, enforcement.timeout},
    };
    static const char *const units[] = {"processes", "bytes", "millicpus", "bytes", "ms"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].value > 0 && rows[i].enforced == LIMIT_NONE &&
            config_number(config, KEY_LIMITS_REQUIRED))
            return fail(error,
                        "this machine cannot enforce the %s limit, and %s requires every limit to "
                        "be enforced\n"
                        "run `postern doctor` to see how to fix this",
                        rows[i].name, config_get(config, KEY_LIMITS_REQUIRED)->origin);
    json_t *described = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        json_object_set_new(described, rows[i].name,
                            json_pack("{s:s, s:I, s:s}", "state",
                                      enforcement_name(rows[i].enforced), "value",
                                      (json_int_t)rows[i].value, "unit", units[i]));
    codec_set_json(&record->limits, described);
    if (enforcement.cpus == LIMIT_NONE)
        observer_say(observer, NOTICE_INFO,
                     "the CPU limit is not enforced: without a cgroup, a run can be limited only "
                     "to a whole number of CPUs\n"
                     "run `postern doctor` to see how to fix this");
    return true;
}
