/* One run of the sample repository's script, with some probes in it, and what was observed. */
#pragma once

#include "selftest/scene.h"

typedef struct {
    GString *output;
    int status;     /* of `postern run`, or in the control of the script */
    json_t *record; /* NULL in the control, and if Postern was killed */
    /* Seen while the script waited at its end, for the first probe. */
    guint processes;
    double cpus;
    bool survived; /* one of those processes was alive after the run */
} Trial;

/* Makes the repository afresh, runs it, and ends whatever the probes left running. */
bool trial_run(const Scene *scene, const Probe *probes, guint count, Trial *trial, GError **error);
void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

enum {
    PROBE_NOT_BEGUN = -2,
    PROBE_NOT_ENDED = -1
};

/* The exit status of a probe's commands or one of the values above, and what they printed. */
int trial_probe_status(const Trial *trial, const Probe *probe, Span *printed);
