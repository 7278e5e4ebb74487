/* Reads the config file of the operator, who is the person or service that runs Postern. Unlike a
 * repository's .postern.yaml, this file is trusted. */
#pragma once

#include "policy/config/config.h"

/* Returns a config made of the defaults, the operator's file and then `flags`, the settings from
 * the command line, which may be NULL. If `path` is NULL, the file is
 * $XDG_CONFIG_HOME/postern/config.yaml, which need not exist. */
Config *operator_config_load(const char *path, const Config *flags, GError **error);

/* Raises the default limits to suit this machine, for a run that is not a server's. A VM keeps the
 * fixed ones, since its size slows its start. */
void operator_config_scale_limits(Config *config);

/* Returns a copy of `named`, or the default path of the operator's file if `named` is NULL. */
char *operator_config_path(const char *named);
