/* Shows a run the host paths that the user named with --mount, less the credential files in them.
 * A credential file is shown only if the user named that file itself. */
#pragma once

#include "model/observer.h"
#include "policy/grants.h"
#include "sandbox/mounts/mount_plan.h"

/* `paths` may be NULL. */
bool user_mounts_add(char **paths, MountPlan *plan, GError **error);

/* Covers each credential file under those paths with an empty one, and tells the user. `found` is
 * an array of char * with the paths of more such files, and is added to. Call this after every
 * other host path has been shown or hidden. */
void user_mounts_hide_credentials(char **paths, const Policy *policy, const Observer *observer,
                                  MountPlan *plan, GPtrArray *found);
