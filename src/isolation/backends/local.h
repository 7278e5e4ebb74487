/* A run with no walls. It has the host's files and network, and the caller's reach. Only its
 * workspace lies over the repository, so that what it changes there still meets the gate; and it
 * has a PID namespace, so that it can be ended. */
#pragma once

#include "sandbox/sandbox.h"

/* The spec's mounts are laid over the host's. */
Sandbox *local_create(const SandboxSpec *spec, GError **error);
