/* Makes Python's virtual environments work in a run. One in the repository links to an interpreter
 * outside it, such as uv's or pyenv's. The repository chooses where that link leads, so its target
 * is shown only if it is the interpreter of a Python installation. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* Shows the interpreter of each virtual environment that `plan` mounts in a repository, and of the
 * active one. Sets VIRTUAL_ENV in *env if the run has the active one. Adds a phrase to `left`, an
 * array of char *, for an environment or an interpreter that the run lacks. */
void virtual_environments_expose(MountPlan *plan, char ***env, GPtrArray *left);

/* Whether the real path `dir` is the directory of programs of the active virtual environment. */
bool virtual_environment_has_programs_in(const char *dir);
