/* Copies the harmless members of an agent's settings files into the files that it gets in the
 * sandbox, for --personal. A member is copied only if data/personal.json lists it. */
#pragma once

#include "personal/gathered.h"

/* Fails if one of the user's files cannot be read or parsed. */
bool personal_copy_settings(Personal *personal, GError **error);
