/* What a server must know of an issue or a pull request before it starts work on it. */
#pragma once

#include "net/settings.h"

/* {"state", "title", "body", "author": {"id", "login"}, "is_pull", "writers"}, and with "pull" also
 * {"head", "branch", "base", "is_fork"}. The writers are those of "logins", and of the author, who
 * have write access. An error has the code ERROR_NOT_FOUND if there is no such number. */
json_t *topics_read(const NetSettings *net, const json_t *request, GError **error);
