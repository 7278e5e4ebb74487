/* The resource limits of a sandbox, and how each one is enforced. That depends on the host, for
 * example on whether Postern can get a cgroup there, and is reported to the user. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t pids; /* processes and their threads */
    uint64_t memory_bytes;
    uint64_t millicpus; /* thousandths of a CPU */
    uint64_t disk_bytes;
    uint64_t timeout_ms; /* 0 for none */
} Limits;

/* 512 processes, 4 GiB, 2 CPUs, 10 GiB of disk and no time limit. */
Limits limits_default(void);

/* The defaults for a run on a person's own machine: half of its CPUs and memory, and 1024 processes
 * for each of those CPUs, up to 8192. None is lower than in limits_default(). */
Limits limits_for_machine(void);

uint64_t limits_machine_memory_bytes(void);

typedef enum {
    LIMIT_NONE,     /* not enforced at all */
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
