/* Secrets that an orchestrator hands over as files, and not in the environment. */
#pragma once

#include "base/error.h"

/* Replaces each $POSTERN_NAME_FILE with a $POSTERN_NAME that has the file's text, less the white
 * space at its end. It is an error if both are set, or the file is missing or empty, since a secret
 * that is absent may turn a check off. Call it while there is one thread. */
bool variable_files_load(GError **error);
