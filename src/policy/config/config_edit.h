/* Adds an entry to the `allow` list in the text of a config file, and leaves the rest as the user
 * wrote it: comments, layout, line ends and encoding. This module does no I/O. */
#pragma once

#include "policy/config/config.h"

/* Returns `bytes` with `rule`, a setting of KEY_ALLOW, at the end of the list; or unchanged, if the
 * file has that rule. The result is parsed again, and it is an error if anything else differs, or
 * if the rule clashes with the file's other entries. `path` is for messages. */
GString *config_edit_allow(const char *path, Span bytes, const Setting *rule, GError **error);
