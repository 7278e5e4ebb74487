/* Carries out one attempt at a run, from its order to its last report. */
#pragma once

#include "worker/attempt.h"

void attempt_perform(Attempt *attempt);
