/* Checks that a GitHub search for issues or pull requests can find results in only one repository,
 * which is one of the run's. query.c calls it for the GraphQL field "search". No I/O. */
#pragma once

#include "policy/forge/remote.h"

/* Returns the member of `remotes`, an array of Remote, that the search text `query` is confined to,
 * or NULL if the search could reach any other repository. `query` is untrusted. */
const Remote *search_find_scope(const char *query, const GPtrArray *remotes);
