/* Runs postern-reader, the helper that parses a repository's lockfiles. The supervisor calls this
 * in place of parsing them itself, because it holds the user's keys, and the files are untrusted
 * and come in a dozen formats. The helper holds no secret, and can only compute and write its
 * answer. */
#pragma once

#include "policy/packages/registries.h"

typedef struct {
    const char *path; /* relative to the repository's root */
    Span contents;    /* as for registries_read() */
} ReaderFile;

/* Has the effect of calling registries_read() on each of the `count` files in turn, but the parsing
 * is done in the helper. */
bool reader_read(Registries *registries, const ReaderFile *files, size_t count, GError **error);
