/* Programs outside /usr: the directories of programs on the user's PATH, and the parts of each
 * recognised layout (data/toolchains.json) that those programs need. A layout names its parts one
 * by one, so the token files that lie beside them stay out. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* Exposes them, and sets PATH and each layout's variables in *env. */
void toolchains_expose(MountPlan *plan, char ***env);

/* Exposes the one program that `name` means on the host: its file, or its whole npm install. */
void toolchains_expose_program(MountPlan *plan, const char *name);

/* The same for a root that is not the host's: under `place`, and last on the PATH of *env. */
void toolchains_lend_program(MountPlan *plan, const char *name, const char *place, char ***env);
