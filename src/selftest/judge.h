/* Decides whether one of the selftest's probes was blocked or got through, from what was observed
 * outside the sandbox. The probe's own exit status is mainly used to tell that it ran at all. */
#pragma once

#include "selftest/trial.h"

/* Judges `probe`, which ran in `trial`. Sets `error` if, and only if, it returns OUTCOME_ERROR. */
Outcome judge_probe(const Scene *scene, const Trial *trial, const Probe *probe, GError **error);
