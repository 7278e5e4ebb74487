/* The processes that a probe has left running, as they are seen from outside. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    int fd; /* a pidfd, so that no other process is ever taken for it */
} Marked;

/* The processes that have `mark`, which is random, as an argument: an array of Marked. Freeing the
 * array kills them. */
GArray *marked_find(const char *mark);

/* The same for the first process of the sandbox around a run's own kernel. */
GArray *marked_find_vm_host(pid_t supervisor);

bool marked_ends_within(const Marked *process, int timeout_ms);

/* The CPUs that the kernel lets a process use: the lesser of its affinity and its cgroup's quota.
 */
double marked_cpu_allowance(pid_t pid);
