/* Has a repository's lockfiles parsed by postern-reader, which holds nothing and can only compute.
 * The supervisor has the operator's keys, and these files come in a dozen formats. */
#pragma once

#include "policy/packages/registries.h"

typedef struct {
    const char *path;
    Span contents; /* as for registries_read() */
} ReaderFile;

/* Has the effect of registries_read() on each file in turn. */
bool reader_read(Registries *registries, const ReaderFile *files, size_t count, GError **error);
