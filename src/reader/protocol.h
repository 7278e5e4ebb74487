/* The input and output of postern-reader, the confined helper that parses a repository's lockfiles.
 * client.c writes the input and main.c reads it. The framing is trusted, since the supervisor
 * writes it; the files' contents and the helper's answer are not.
 *
 * The input is a regular file on stdin. It has a ReaderHeader and then, for each lockfile, a
 * ReaderEntry, the path with its NUL, and the contents. Contents over REGISTRIES_FILE_BYTES_MAX are
 * left out. The output on stdout is the JSON of registries_export(), or {"error": MESSAGE}. */
#pragma once

#include "policy/packages/registries.h"

enum {
    READER_CPU_SECONDS = 60,
    READER_MEMORY_BYTES = 1 << 30,
    READER_OUTPUT_BYTES_MAX = 64 << 20,
};

typedef struct {
    RegistriesMode mode;
} ReaderHeader;

typedef struct {
    size_t path_size;    /* includes the NUL */
    size_t contents_len; /* the file's real length, even if the contents are left out */
} ReaderEntry;

/* Returns how many bytes of contents the input has for a file of `contents_len` bytes. */
static inline size_t reader_stored_len(size_t contents_len)
{
    return contents_len > REGISTRIES_FILE_BYTES_MAX ? 0 : contents_len;
}
