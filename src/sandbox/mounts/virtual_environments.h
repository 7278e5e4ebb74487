/* Makes Python's virtual environments work in a run. One in the repository links to an interpreter
 * outside it, such as uv's or pyenv's. The repository chooses where that link leads, so its target
 * is shown only if it is the interpreter of a Python installation. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* The phrase that tells the user of a missing interpreter; %s is the environment's path. */
#define VIRTUAL_ENVIRONMENT_LACKS_INTERPRETER "the interpreter of %s (see --mount)"

/* Shows the interpreter of the host's environment at the real path `environment`. Returns false if
 * it has one that the run will lack. */
bool virtual_environment_expose_interpreter(MountPlan *plan, const char *environment);

/* If the run has the user's active environment, shows its interpreter and sets VIRTUAL_ENV in *env.
 * Adds a phrase to `left`, an array of char *, for what the run lacks. */
void virtual_environment_expose_active(MountPlan *plan, char ***env, GPtrArray *left);

/* Whether the real path `dir` is the directory of programs of the active virtual environment. */
bool virtual_environment_has_programs_in(const char *dir);
