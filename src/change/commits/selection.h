/* The part of a change that the user named. A selection is a list of paths from the top of the work
 * tree, each of a file or a directory; "" is the top itself. A NULL selection has every path. */
#pragma once

#include "workspace/git/entries.h"

/* From the user's words. A relative one starts from the current directory, or from `root` if the
 * current directory is outside `root` and the word does not lead into it. */
char **selection_parse(const char *root, const char *const *words, GError **error);

bool selection_has(const char *const *selection, const char *path);

/* Fails for a member that matches none of `changed`. */
bool selection_check(const char *const *selection, Entries *changed, GError **error);
