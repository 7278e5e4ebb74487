/* Keeps the selftest, and a probe that gets through, away from the machine's network. */
#pragma once

#include "base/error.h"

/* Moves this process, which has one thread, into network, IPC and mount namespaces of its own.
 * There is only loopback, and every name is asked of 127.0.0.1. `dir` gets the files for that. */
bool network_namespace_enter(const char *dir, GError **error);
