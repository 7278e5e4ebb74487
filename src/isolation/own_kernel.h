/* What the back ends that give a run its own kernel (gVisor and the VM) have in common: the
 * programs that run that kernel are themselves put in a namespace sandbox. So code that breaks out
 * of the guest kernel has no more than a run with namespaces has: the run's files, and the edge as
 * its only way out. machine_spec.h shows the processes. Called through the table in backend.c. */
#pragma once

#include "isolation/operations.h"

/* Calls backend->find_requirements, and adds the name of the back end to its error. */
bool own_kernel_find_requirements(const Backend *backend, const Isolation *isolation,
                                  Requirements *needs, GError **error);

/* Builds the outer sandbox with postern-vm-host as its process 1, and waits until the guest has
 * booted. */
Sandbox *own_kernel_create(const Backend *backend, const BackendRequest *request, GError **error);
