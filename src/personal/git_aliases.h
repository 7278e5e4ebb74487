/* Brings the user's git aliases into a run, for --personal. */
#pragma once

#include "personal/gathered.h"

/* Adds a ~/.gitconfig that has the aliases of the user's global config, and nothing else of it. An
 * alias that may hold a token is left out. */
void personal_find_git_aliases(Personal *personal);
