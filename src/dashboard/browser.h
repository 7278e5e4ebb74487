/* Shows an address that holds a secret in the person's browser. */
#pragma once

#include "base/error.h"

bool browser_has_display(void);

/* Any user can read a command line, so the browser is given a page in the private `dir` that leads
 * to `url`. It does not wait, and the browser outlives this process. */
bool browser_open(const char *dir, const char *url, GError **error);
