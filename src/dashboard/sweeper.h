/* Has what a killed process left cleaned up: at the start, and whenever a run loses its supervisor.
 * Otherwise that run would seem to go on until somebody typed a command. */
#pragma once

#include "dashboard/local.h"

/* The thread ends when the server stops. */
GThread *sweeper_start(Local *local);
