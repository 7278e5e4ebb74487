/* Starts the helpers of a prepared run, and builds its sandbox. Only run.c calls these. */
#pragma once

#include "run/context.h"

/* Starts the edge, without waiting until it is ready. First creates the forge monitor and the
 * approval service that answer the edge, if the run's policy needs them. */
bool assembly_start_helpers(Run *run, GError **error);

/* Builds the sandbox, gives the edge its listening sockets, and waits until the edge is ready. The
 * command does not start yet; it will have `streams` as its stdin, stdout and stderr. Sets the
 * record's `limits`. */
Sandbox *assembly_make_sandbox(const Run *run, const Streams *streams, GError **error);
