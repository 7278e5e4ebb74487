/* Cuts the selftest off from the host's network, so that a probe that does get out of the sandbox
 * reaches only the selftest's own servers. */
#pragma once

#include "base/error.h"

/* Moves this process, which must have only one thread, into new network, IPC and mount namespaces.
 * Its only interface is then loopback, and all DNS queries go to 127.0.0.1. The files that replace
 * /etc/resolv.conf and its like are written in `dir`. */
bool network_namespace_enter(const char *dir, GError **error);
