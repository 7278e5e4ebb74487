/* The parts of GitHub API responses that the door writes itself, for `gh` and other clients in the
 * sandbox: error bodies, and links to further pages. The edge calls it. No I/O. */
#pragma once

#include "policy/forge/remote.h"

/* The JSON body with which the REST API would report `message` under the HTTP status `status`. */
char *github_rest_error(const char *message, unsigned status);

/* The JSON body with which the GraphQL API would report `message`; send it with status 200.
 * `is_failure` is true if the request broke down, and false if it was forbidden. */
char *github_graphql_error(const char *message, bool is_failure);

/* Rewrites the value of a Link field. GitHub names the next page by the repository's numeric id,
 * which the door has no route for, so the result names `remote` by its path. NULL on failure. */
char *github_link_by_name(Span link, const Remote *remote);
