/* The gate's limits: how large a change set may be, and how much time and memory the gate may spend
 * on one. docs/gate.md states the same figures. */
#pragma once

#include <stdint.h>

/* The limits that configuration can change. In a GateRequest, zero means the default. */
typedef struct {
    int64_t files;      /* changed files, not counting lockfiles */
    int64_t lines;      /* added and deleted lines, not counting lockfiles */
    int64_t file_bytes; /* the size of any one new file */
    int64_t timeout_ms;
} GateLimits;

enum {
    GATE_DEFAULT_FILES = 300,
    GATE_DEFAULT_LINES = 20000,
    GATE_DEFAULT_FILE_BYTES = 32 << 20,
    GATE_DEFAULT_TIMEOUT_MS = 120 * 1000,

    GATE_PACK_BYTES_MAX = 512 << 20,
    GATE_PACK_INFLATED_MAX = 1 << 30,
    GATE_PACK_OBJECT_BYTES_MAX = 256 << 20,
    GATE_PACK_OBJECTS_MAX = 250000,
    GATE_PACK_DEPTH_MAX = 1000,

    GATE_COMMITS_MAX = 10000,
    GATE_COMMIT_BYTES_MAX = 1 << 20,
    GATE_TREE_BYTES_MAX = 32 << 20,
    GATE_TREE_DEPTH_MAX = 256,
    GATE_PATH_BYTES_MAX = 4095,
    GATE_PATHS_MAX = 250000, /* changed paths, summed over all commits */
    GATE_TEXT_BYTES_MAX = 1 << 20,

    GATE_MEMORY_BYTES = 1 << 30, /* for each process */
    GATE_FINDINGS_PER_CODE = 50, /* further findings with the same code are only counted */
    GATE_LISTED_FILES = 1000,    /* further changed files are counted, but not listed */
    GATE_SHOWN_BYTES = 1024,     /* of one path or message */
};
