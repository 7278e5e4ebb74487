/* Reads the config file of whoever runs Postern, the operator. */
#pragma once

#include "policy/config/config.h"

/* The defaults, the operator's file and `flags`, which may be NULL. `path` is NULL for
 * $XDG_CONFIG_HOME/postern/config.yaml, which need not exist. */
Config *operator_config_load(const char *path, const Config *flags, GError **error);

/* The operator's file: `named`, or the usual one. */
char *operator_config_path(const char *named);
