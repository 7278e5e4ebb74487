/* Runs one of the scanners in walk.h over a whole file. It first decodes the text and rejects files
 * that are plainly damaged, and it turns a scanner's failure into an error with a line number.
 * scan.c calls it for a repository's files, which are not trusted, and the agents' settings use it
 * for TOML. This module does no I/O. */
#pragma once

#include "base/error.h"
#include "policy/packages/lockfile/walk.h"

/* Scans `contents` with `syntax`, which calls walk->visit for each value; with a NULL `syntax`, the
 * text is only checked. Unless the syntax is binary, `contents` is UTF-8, or UTF-16 with a byte
 * order mark. On success `finish` is called, while the spans that were visited are still valid. An
 * error quotes nothing from the file, which may hold credentials. */
bool document_walk(Span contents, WalkSyntax syntax, Walk *walk, void (*finish)(Walk *walk),
                   GError **error);
