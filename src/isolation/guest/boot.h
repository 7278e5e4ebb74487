/* The work that postern-guest does only in a VM, where it is the first process of a bare kernel: it
 * loads the drivers, and mounts the root file system. Under gVisor, runsc has done both. */
#pragma once

#include "isolation/machine_spec.h"

/* Mounts /dev and /sys, loads the kernel modules, and opens the virtio port that carries the link
 * to the host. Returns the port's descriptor, or -1. */
int boot_open_link(GError **error);

/* Mounts the run's files, which the host shares, and makes them the root directory. Also makes the
 * mounts in spec->mounts, except for /proc. */
bool boot_enter_root(const MachineSpec *spec, GError **error);
