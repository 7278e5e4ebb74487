/* The namespace sandbox around a run's own kernel; see machine_spec.h. Whoever breaks out of that
 * kernel is where a run with namespaces begins: with the run's files, and the edge as the only way
 * out. */
#pragma once

#include "isolation/backend.h"

Sandbox *enclosure_create(const Isolation *isolation, const SandboxSpec *spec, const char *scratch,
                          GError **error);
