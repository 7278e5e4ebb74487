/* Opens the pull request of a branch, or brings it up to date. */
#pragma once

#include "net/settings.h"

/* It reads before each write, so asking again after any failure gives one pull request. The
 * "action" is opened, updated or unchanged. Of a body, it changes only the part that this run
 * wrote. */
json_t *pulls_ensure(const NetSettings *net, const json_t *request, GError **error);
