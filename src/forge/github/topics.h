/* The operation of postern-forge that reads a "topic": the GitHub issue or pull request that a
 * server has been asked to start a run on. The server uses the answer to decide whether the people
 * involved may start one. forge/client.h lists the members of the request. */
#pragma once

#include "net/settings.h"

/* Returns {"state", "title", "body", "author": {"id", "login"}, "is_pull", "writers"}. "writers"
 * are those of the request's "logins", and an issue's author, who have write access to the
 * repository. If the request's "pull" is true, the answer also has {"head", "branch", "base",
 * "is_fork"}. The title and body are untrusted. An error has the code ERROR_NOT_FOUND if the
 * repository has no such number. */
json_t *topics_read(const NetSettings *net, const json_t *request, GError **error);
