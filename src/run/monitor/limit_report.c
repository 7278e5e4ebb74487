#include "run/monitor/limit_report.h"

#include "state/record_file.h"

bool limit_report_describe(const Config *config, const Limits *limits, LimitEnforcement holds,
                           const Observer *observer, Record *record, GError **error)
{
    const struct {
        const char *name;
        uint64_t value;
        Enforcement hold;
    } rows[] = {
        {"pids", limits->pids, holds.pids},          {"memory", limits->memory_bytes, holds.memory},
        {"cpus", limits->millicpus, holds.cpus},     {"disk", limits->disk_bytes, holds.disk},
        {"time", limits->timeout_ms, holds.timeout},
    };
    static const char *const units[] = {"processes", "bytes", "millicpus", "bytes", "ms"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].value > 0 && rows[i].hold == LIMIT_NONE &&
            config_number(config, KEY_LIMITS_REQUIRED))
            return fail(error,
                        "this machine cannot hold the %s limit, which %s requires\n"
                        "`postern doctor` has the mend",
                        rows[i].name, config_get(config, KEY_LIMITS_REQUIRED)->origin);
    json_t *described = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        json_object_set_new(described, rows[i].name,
                            json_pack("{s:s, s:I, s:s}", "state", enforcement_name(rows[i].hold),
                                      "value", (json_int_t)rows[i].value, "unit", units[i]));
    codec_set_json(&record->limits, described);
    if (holds.cpus == LIMIT_NONE)
        observer_say(observer, NOTICE_INFO,
                     "the CPU limit is none: without a cgroup, only whole CPUs can be withheld\n"
                     "`postern doctor` has the mend");
    return true;
}
