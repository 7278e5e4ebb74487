/* What a sandbox may use, and how firmly this machine holds it to that. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t pids;
    uint64_t memory_bytes;
    uint64_t millicpus;
    uint64_t disk_bytes;
    uint64_t timeout_ms; /* 0 for none */
} Limits;

/* 512 processes, 4 GiB, 2 CPUs, 10 GiB of disk and no time limit. */
Limits limits_default(void);

typedef enum {
    LIMIT_NONE,
    LIMIT_WATCHED,  /* measured a few times a second; the run is ended once it is over */
    LIMIT_ENFORCED, /* by the kernel, or for time by the supervisor's clock */
} Enforcement;

typedef struct {
    Enforcement pids;
    Enforcement memory;
    Enforcement cpus;
    Enforcement disk;
    Enforcement timeout;
} LimitEnforcement;

/* "none", "watched" or "enforced". */
const char *enforcement_name(Enforcement hold);
