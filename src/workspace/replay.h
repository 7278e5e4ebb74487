/* A run's commits, made again without the work that the user had not committed. */
#pragma once

#include "workspace/merge.h"

/* Returns the last of them, which also has what the run left uncommitted. They sit on commits of
 * the user's or the origin's: on those that `from` reaches. The error has the code EEXIST if the
 * run's work cannot be parted from the user's. */
char *replay_on_head(const Merger *merger, GError **error);
