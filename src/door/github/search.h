/* Whether a search for issues stays in one of the run's repositories. Pure. */
#pragma once

#include "policy/forge/remote.h"

/* The one of `remotes` that `query`, which is untrusted, is confined to; or NULL. */
const Remote *search_find_scope(const char *query, const GPtrArray *remotes);
