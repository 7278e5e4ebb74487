/* Supplies shared libraries to the three programs that Postern runs inside a sandbox: postern-init,
 * postern-hook and postern-guest. A sandbox's root may have none of the host's libraries, so those
 * programs are linked statically where the build can do that. Otherwise they look for their loader
 * and libraries in INSIDE_LIBRARIES_DIR, and this module mounts the host's copies there. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* Adds a read-only entry for the loader and for each library that the calling program has loaded,
 * which include all that the three programs need. Adds nothing if those are static. */
void inside_libraries_add(MountPlan *plan);
