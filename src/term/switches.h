/* Refuses a value that is given to a switch, which is an option that takes none. GLib's parser
 * accepts `--force=false`, drops the value and turns the switch on, so command_parse() has the
 * words checked here before GLib sees them. */
#pragma once

#include "base/error.h"

/* Fails if a switch of `entries` is given any value but "true" in `words`, the arguments after
 * the command's name. "false" is refused too: many switches can also be turned on by a config or
 * a profile, and treating the switch as absent would not undo that. The word "false" after a
 * switch counts as its value.
 *
 * The values of other options and the words after "--" are not checked. If `takes_command` is
 * set, the operands are a command to run, and checking ends at the first of them. */
bool switches_check(char *const *words, const GOptionEntry *entries, bool takes_command,
                    GError **error);
