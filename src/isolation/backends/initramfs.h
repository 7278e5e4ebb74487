/* Makes the initial RAM disk from which a VM boots. postern-vm-host calls this for each run. */
#pragma once

#include "base/error.h"

/* Returns an anonymous file with a cpio archive, or -1. The archive has postern-guest as /init, and
 * the kernel modules named in `modules` (a list that ends with NULL) with all that they depend on.
 * They are stored as /modules/0.ko, /modules/1.ko and so on, and must be loaded in that order. */
int initramfs_make(const char *const *modules, GError **error);
