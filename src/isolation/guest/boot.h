/* What the guest does as the first process of a VM. */
#pragma once

#include "isolation/machine_spec.h"

/* Loads the modules. Returns the link's stream, or -1. */
int boot_open_link(GError **error);

/* Makes the run's files the root, with all that the guest mounts but /proc. */
bool boot_enter_root(const MachineSpec *spec, GError **error);
