/* Makes the user's development tools outside /usr available in a sandbox, read-only: the
 * directories of programs on the user's PATH, and the other files that those programs need.
 * data/toolchains.json has a "layout" for each known kind of installation, such as rustup's. A
 * layout lists the needed paths one by one, so the token files that lie beside them stay out of the
 * sandbox. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* Adds the tools on the user's PATH to `plan`. Sets PATH in *env, and copies into it the variables
 * that the matching layouts list. */
void toolchains_expose(MountPlan *plan, char ***env);

/* Adds the one program that `name` means on the host: its file, or its whole node_modules directory
 * if npm installed it. Does nothing if there is no such program. */
void toolchains_expose_program(MountPlan *plan, const char *name);

/* Adds the host's program `name` to a sandbox that has its own root file system. The program is
 * mounted below the directory `place`, and `place`/bin is appended to the PATH in *env. */
void toolchains_mount_program_at(MountPlan *plan, const char *name, const char *place, char ***env);
