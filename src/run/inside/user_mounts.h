/* Shows a run the host paths that the user named with --mount, less the credential files in them.
 * A credential file is shown only if the user named that file itself. */
#pragma once

#include "run/inside/contents.h"

bool user_mounts_add(const ContentsOptions *options, MountPlan *plan, GError **error);

/* Covers each credential file under those paths with an empty one, and tells the user. `found` is
 * an array of char * with the paths of more such files, and is added to. Call this after every
 * other host path has been shown. */
void user_mounts_hide_credentials(const ContentsOptions *options, MountPlan *plan,
                                  GPtrArray *found);
