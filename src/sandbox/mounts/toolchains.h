/* Makes the user's development tools outside /usr available in a sandbox, read-only: the
 * directories of programs on the user's PATH, the programs that links there lead to, and the other
 * files that those programs need. data/toolchains.json has a "layout" for each known kind of
 * installation, such as rustup's. A layout lists the needed paths one by one, so the token files
 * that lie beside them stay out of the sandbox. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* What toolchains_expose() leaves for its caller to do. Both are arrays of char *. */
typedef struct {
    GPtrArray *left;        /* a short phrase for each tool that the run lacks, to tell the user */
    GPtrArray *credentials; /* the paths of credential files among the programs, to be hidden */
} ToolchainReport;

/* Adds the tools on the user's PATH to `plan`. Sets PATH in *env, and copies into it the variables
 * that the matching layouts list. `cwd` is where the command starts, which decides the version that
 * a version manager picks. */
void toolchains_expose(MountPlan *plan, char ***env, const char *cwd,
                       const ToolchainReport *report);

/* Adds the one program that `name` means on the host: its file and the installation that it is part
 * of, or its whole node_modules directory if npm installed it. Does nothing if there is no such
 * program. */
void toolchains_expose_program(MountPlan *plan, const char *name);

/* Adds the host's program `name` to a sandbox that has its own root file system. The program is
 * mounted below the directory `place`, and `place`/bin is appended to the PATH in *env. */
void toolchains_mount_program_at(MountPlan *plan, const char *name, const char *place, char ***env);
