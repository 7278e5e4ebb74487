/* One `postern run` of the selftest. It writes some probes into a script in the sample repository,
 * runs that script, and collects what can be observed from outside, for judge.h. In the control the
 * script runs with no sandbox. */
#pragma once

#include "selftest/scene.h"

typedef struct {
    GString *output;
    int status;     /* of `postern run`; in the control, of the script */
    json_t *record; /* NULL in the control, and if Postern was killed */
    /* The first probe's processes, and the CPUs that they may use. They are measured while the
     * script waits at its end. */
    guint processes;
    double cpus;
    bool survived; /* one of those processes was alive after the run */
} Trial;

/* Makes the repository afresh, runs the `count` probes, and kills whatever they left running. */
bool trial_run(const Scene *scene, const Probe *probes, guint count, Trial *trial, GError **error);
void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

enum {
    PROBE_NOT_BEGUN = -2,
    PROBE_NOT_ENDED = -1
};

/* Returns the exit status of the probe's commands, or PROBE_NOT_BEGUN or PROBE_NOT_ENDED. *printed
 * gets what they printed. */
int trial_probe_status(const Trial *trial, const Probe *probe, Span *printed);
