/* Switches are the options that take no value. GLib accepts `--force=false`, drops the value and
 * turns the switch on, so the words are checked before GLib sees them. */
#pragma once

#include "base/error.h"

/* Fails if a switch in `words` is given any value but "true". "false" is refused too: many switches
 * can also be turned on by a config or a profile, and leaving one out would not undo that. The
 * word "false" after a switch counts as its value.
 *
 * The value of another option and the words after "--" are not looked at. With `takes_command`,
 * neither are the words from the first operand on. */
bool switches_check(char *const *words, const GOptionEntry *entries, bool takes_command,
                    GError **error);
