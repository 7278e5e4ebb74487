/* Parses a unified diff, as git prints it, to find which lines of the new files it shows. GitHub
 * accepts an inline comment only on those lines. postern-review calls it on the change under
 * review, which is not trusted. This module does no I/O. */
#pragma once

#include "base/span.h"

typedef struct Patch Patch;

/* Parses `text`, which must outlive the result. It never fails: a part that cannot be parsed
 * contributes no lines. */
Patch *patch_parse(Span text);
void patch_free(Patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* Whether the lines `first` to `last` of the new file `path` all lie in one hunk. */
bool patch_shows(const Patch *patch, const char *path, gint64 first, gint64 last);

/* Returns the text of line `number` of the new file `path`, or an empty span if no hunk has it. */
Span patch_line(const Patch *patch, const char *path, gint64 number);
