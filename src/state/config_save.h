/* Saves a network rule in the user's config file, for `postern allow --save`. */
#pragma once

#include "policy/config/config.h"

/* Adds `rule` as config_edit_allow() does, to the file that operator_config_path() gives for
 * `named`, and creates that file if it is missing. A symlink stays, and the file that it leads to
 * keeps its mode, its owner and its hard links. *is_new is false if the file had the rule. */
bool config_save_rule(const char *named, const Setting *rule, bool *is_new, GError **error);
