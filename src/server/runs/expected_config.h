/* Works out the config that the server expects a run to have. The server uses it to check a
 * request, to choose the run's secrets, and to decide which workers may take the run. The worker
 * builds the run's actual config itself. */
#pragma once

#include "server/server.h"

/* Returns the server's config with the project's settings and then the request's laid over it, or
 * NULL if those settings are not valid or not allowed. `project` is a row of the table projects,
 * and `request` is the run's request. Either may be NULL. */
Config *expected_config_new(const Server *server, const json_t *project, const json_t *request,
                            GError **error);
