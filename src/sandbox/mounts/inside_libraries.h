/* postern-init, postern-hook and postern-guest run in roots that may have none of the host's
 * libraries. Where the build found static libraries, those programs are static. Otherwise they name
 * a loader and libraries in INSIDE_LIBRARIES_DIR, and every root gets the host's copies there. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* Adds a read-only entry for the loader and for each library that the calling program has loaded,
 * which include all that the three programs need. Adds nothing if those are static. */
void inside_libraries_add(MountPlan *plan);
