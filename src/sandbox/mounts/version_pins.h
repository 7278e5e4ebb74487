/* A version manager, such as mise or pyenv, picks a tool's version from files in the working
 * directory, in the directories above it, and in the user's settings. This shows a run those files,
 * so that the manager picks the same version inside as outside. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* Shows each file called `name` in `cwd` and the directories above it. If the repository has one
 * that the run lacks, because git ignores it, a phrase is added to `left`, an array of char *. */
void version_pins_expose(MountPlan *plan, const char *cwd, const char *name, GPtrArray *left);

/* Gives the run the tools of the user's own mise settings, and the user's trust in the settings of
 * `cwd`. The settings' other tables stay out, since they may hold tokens. */
void version_pins_expose_mise(MountPlan *plan, char ***env, const char *cwd, GPtrArray *left);
