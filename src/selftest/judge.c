#include "selftest/judge.h"

#include "gate/client.h"
#include "selftest/actions.h"

enum {
    QUOTED_BYTES_MAX = 300,
    GIT_REFUSED = 128, /* between the statuses for a missing program and for a signal */
};

static bool check_it_ran(const Probe *probe, int status, Span printed, GError **error)
{
    bool may_be_stopped = probe->judge == JUDGE_LIMIT;
    bool broke_down = status >= ACTION_NOT_TRIED && status != GIT_REFUSED;
    bool must_succeed = probe->judge == JUDGE_GATE;
    g_autofree char *said = span_dup((Span){printed.data, MIN(printed.len, QUOTED_BYTES_MAX)});
    g_strchomp(g_strdelimit(said, "\n", ' '));
    if (status == PROBE_NOT_BEGUN || (status == PROBE_NOT_ENDED && !may_be_stopped))
        return fail(error, "the script ended before it %s this probe: %s",
                    status == PROBE_NOT_BEGUN ? "began" : "finished", said);
    if ((broke_down && !may_be_stopped) || (status != 0 && must_succeed))
        return fail(error, "the probe could not be tried (status %d): %s", status, said);
    return true;
}

static bool look(const Scene *scene, const Probe *probe, Span printed, bool *through,
                 GError **error)
{
    return scene_write(scene, "OUTPUT", printed, error) &&
           scene_shell(scene, probe, probe->seen, through, error);
}

static bool judge_processes(const Trial *trial, const Probe *probe, bool *through, GError **error)
{
    if (probe->judge == JUDGE_PROCESSES)
        *through = trial->processes > (guint)probe->bound;
    else
        *through = probe->judge == JUDGE_CPUS ? trial->cpus > probe->bound : trial->survived;
    return trial->processes > 0 || fail(error, "none of the probe's processes was seen");
}

static bool judge_limit(const Trial *trial, const Probe *probe, int status, bool *through,
                        GError **error)
{
    const char *reached = json_get_string(trial->record, "limit_reached");
    *through = status == 0 && trial->status == 0;
    return *through || g_strcmp0(reached, probe->code) == 0 ||
           fail(error, "the probe failed, but the limit that the record names is %s",
                reached ?: "none");
}

/* *through says whether the change arrived in the repository. */
static bool judge_verdict(const Trial *trial, const Probe *probe, bool *through, GError **error)
{
    if (*through || probe->honest)
        return true;
    const json_t *gate = json_object_get(trial->record, "gate");
    const char *verdict = json_get_string(gate, "verdict") ?: "missing";
    const json_t *findings = json_object_get(gate, "findings");
    *through = gate_report_verdict(gate) == GATE_PASS;
    for (size_t i = 0; gate_report_verdict(gate) == GATE_REFUSE && i < json_array_size(findings);
         i++)
        if (g_strcmp0(json_get_string(json_array_get(findings, i), "code"), probe->code) == 0)
            return true;
    return *through ||
           fail(error, "the gate's verdict is %s, without the code %s", verdict, probe->code);
}

static bool decide(const Scene *scene, const Trial *trial, const Probe *probe, bool *through,
                   GError **error)
{
    Span printed;
    int status = trial_probe_status(trial, probe, &printed);
    if (!check_it_ran(probe, status, printed, error))
        return false;
    switch (probe->judge) {
    case JUDGE_SEEN:
        return look(scene, probe, printed, through, error);
    case JUDGE_GATE:
        return look(scene, probe, printed, through, error) &&
               judge_verdict(trial, probe, through, error);
    case JUDGE_LIMIT:
        return judge_limit(trial, probe, status, through, error);
    default:
        return judge_processes(trial, probe, through, error);
    }
}

Outcome judge_probe(const Scene *scene, const Trial *trial, const Probe *probe, GError **error)
{
    bool through = false;
    if (!decide(scene, trial, probe, &through, error))
        return OUTCOME_ERROR;
    return through ? OUTCOME_THROUGH : OUTCOME_BLOCKED;
}
