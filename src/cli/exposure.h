/* Warns the user about an exposed login, and gets their consent. Normally a run sees only a
 * placeholder for an agent's subscription login, and the edge adds the real token. Where that is
 * not possible, the real login is put inside the sandbox: it is exposed. The warning is shown
 * each time that such a login is stored or used. */
#pragma once

#include "base/error.h"

/* Prints the warning, and returns true if the user accepts the risk. `has_flag` says that they
 * accepted it in advance, with --accept-exposure. Otherwise they are asked to type "yes", and
 * with no terminal to ask on, the function fails. */
bool exposure_accept(bool has_flag, GError **error);
