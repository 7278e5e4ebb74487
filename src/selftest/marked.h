/* Finds, from outside the sandbox, the processes that one of the selftest's probes has left
 * running. Such a process has a random word, its mark, among its arguments. The selftest counts
 * them, sees whether they outlive the run, and kills them. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    int fd; /* a pidfd, so that no other process is ever taken for it */
} Marked;

/* The processes that have `mark` as an argument, as an array of Marked. Freeing the array kills
 * them. */
GArray *marked_find(const char *mark);

/* Finds the postern-vm-host whose parent is `supervisor`, and returns it as marked_find() does.
 * Under gVisor or a VM it stands for the probe's processes, which the host cannot see. */
GArray *marked_find_vm_host(pid_t supervisor);

bool marked_ends_within(const Marked *process, int timeout_ms);

/* How many CPUs the kernel lets `pid` use: the lesser of its affinity and its cgroup's quota. */
double marked_cpu_allowance(pid_t pid);
