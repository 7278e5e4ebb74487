/* One file of a repository, from its bytes to its values. Input is untrusted. No I/O. */
#pragma once

#include "base/error.h"
#include "policy/packages/lockfile/walk.h"

/* Walks `contents`, which is UTF-8 or has a byte order mark, unless the syntax is a binary one.
 * `finish` is called while the values are still valid. The error quotes nothing from the file,
 * which may hold credentials. */
bool document_walk(Span contents, WalkSyntax syntax, Walk *walk, void (*finish)(Walk *walk),
                   GError **error);
