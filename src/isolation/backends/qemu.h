/* The half of the "vm" back end that runs in postern-vm-host, inside the outer sandbox. It starts
 * QEMU, and the virtiofsd that serves the run's files to the guest. */
#pragma once

#include "isolation/operations.h"

/* The memory that a VM gets for its kernel, beyond the run's limit. */
#define QEMU_KERNEL_BYTES (128ULL << 20)

/* Starts both programs, which last as long as the guest does. Also loads the strict seccomp filter
 * into the calling process. */
bool qemu_start(const Machine *machine, GError **error);
