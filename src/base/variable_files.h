/* Lets any $POSTERN_NAME variable be given as a file instead, named in $POSTERN_NAME_FILE. That is
 * how Docker, Kubernetes and systemd hand over secrets. */
#pragma once

#include "base/error.h"

/* Replaces each $POSTERN_NAME_FILE in this process's environment with a $POSTERN_NAME that has the
 * file's text, less the white space around it. It is an error if both are set. So is a missing or
 * empty file, since an absent secret may turn a check off. Call this before any other thread
 * starts. */
bool variable_files_load(GError **error);
