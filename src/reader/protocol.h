/* postern-reader's input is a file on stdin: a ReaderHeader, then for each file a ReaderEntry, the
 * path with its NUL, and the contents unless they are over REGISTRIES_FILE_BYTES_MAX. Its output is
 * registries_export(), or {"error"}. */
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
    size_t path_size;
    size_t contents_len;
} ReaderEntry;

static inline size_t reader_stored_len(size_t contents_len)
{
    return contents_len > REGISTRIES_FILE_BYTES_MAX ? 0 : contents_len;
}
