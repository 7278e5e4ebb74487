/* Opens the dashboard's sign-in URL in the user's browser, for `postern ui`. The URL holds a
 * secret token, which other users of the machine must not see. */
#pragma once

#include "base/error.h"

/* Whether there is an X11 or Wayland display on which a browser could open. */
bool browser_has_display(void);

/* Opens `url` with xdg-open. Any user can read a command line, so xdg-open is given only the
 * path of an HTML file that redirects to `url`. That file is written in `dir`, which must be
 * private. Does not wait for the browser, which outlives this process. */
bool browser_open(const char *dir, const char *url, GError **error);
