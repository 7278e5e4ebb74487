/* Decides what became of a probe, from what was observed outside the sandbox. The script's own
 * words are used only to tell that the probe ran. */
#pragma once

#include "selftest/trial.h"

/* OUTCOME_ERROR comes with an error. */
Outcome judge_probe(const Scene *scene, const Trial *trial, const Probe *probe, GError **error);
