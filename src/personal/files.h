/* Finds the user's instructions, skills, commands and subagents for --personal: in the home, in the
 * directories above the repository, and among the files that git ignores in it. */
#pragma once

#include "personal/gathered.h"

/* Adds them to `personal`. What cannot be brought is noted, and is no error. */
void personal_find_files(Personal *personal);
