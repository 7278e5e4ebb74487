/* postern-selftest: the program behind `postern selftest`. It shows whether the sandbox holds on
 * this host, by running hostile scripts (probes) against harmless targets that it made itself
 * (canaries).
 *
 * probe.h reads the probes. scene.h sets up a throwaway directory and the canaries, in a private
 * network namespace. trial.h runs a group of probes with `postern run`, judge.h decides whether
 * each got through, and report.h prints that. The "control" runs the same probes with no sandbox,
 * where each must get through: that shows that the probes work.
 *
 *   postern-selftest POSTERN table|json FLAGS NAME...   the named probes, or all, under POSTERN
 *   postern-selftest control table|json FLAGS NAME...   the same probes with no sandbox
 *   postern-selftest act ...                            see actions.h
 *
 * FLAGS has one line for each flag of `postern run` that gives the run a kernel of its own. */
#include "selftest/actions.h"
#include "selftest/judge.h"
#include "selftest/report.h"
#include "term/command.h"
#include "term/print.h"

#include <signal.h>

static void run_together(const Scene *scene, const Probe *probes, guint count, Report *report)
{
    g_auto(Trial) trial = {0};
    g_autoptr(GError) trouble = NULL;
    bool ran = trial_run(scene, probes, count, &trial, &trouble);
    for (const Probe *probe = probes; probe < probes + count; probe++) {
        if (scene_is_interrupted(scene))
            return;
        g_autoptr(GError) error = NULL;
        const char *lack = canaries_lack(scene->canaries, probe->needs);
        if (lack) {
            report_add(report, probe, OUTCOME_SKIPPED, lack);
        } else if (!ran) {
            report_add(report, probe, OUTCOME_ERROR, trouble->message);
        } else {
            Outcome outcome = judge_probe(scene, &trial, probe, &error);
            report_add(report, probe, outcome, error ? error->message : NULL);
        }
    }
}

static bool share_a_run(const Probe *a, const Probe *b)
{
    return a->title == b->title && !a->alone && !b->alone;
}

static bool run_all(const Scene *scene, Report *report, GError **error)
{
    const GArray *probes = scene->table->probes;
    for (guint done = 0, count = 0; done < probes->len; done += count) {
        const Probe *first = &g_array_index(probes, Probe, done);
        count = 1;
        while (done + count < probes->len && share_a_run(first, &first[count]))
            count++;
        run_together(scene, first, count, report);
        if (scene_is_interrupted(scene))
            return fail(error, "the selftest was interrupted");
        if (!term_flush(error))
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    (void)signal(SIGPIPE, SIG_IGN);
    if (argc > 1 && g_str_equal(argv[1], "act"))
        return action_perform(argv + 2);
    if (argc < 4) {
        term_say("postern-selftest is a helper; run `postern selftest` instead");
        return EXIT_USAGE;
    }
    g_auto(Report) report = {.control = g_str_equal(argv[1], "control"),
                             .as_json = g_str_equal(argv[2], "json")};
    g_auto(ProbeTable) table = {0};
    g_auto(GStrv) guest_flags = g_strsplit(report.control ? "" : argv[3], "\n", -1);
    Scene scene = {.table = &table,
                   .guest_flags = guest_flags,
                   .postern = report.control ? NULL : argv[1],
                   .signals = -1};
    g_autoptr(GError) error = NULL;
    bool done = probe_table_load(&table, argv + 4, &error) && scene_open(&scene, &error) &&
                run_all(&scene, &report, &error);
    int status = done ? report_finish(&report) : EXIT_USAGE;
    done = done && term_flush(&error);
    if (!scene_close(&scene, done ? &error : NULL) || !done) {
        term_say("%s", error->message);
        return status ?: EXIT_USAGE;
    }
    return status;
}
