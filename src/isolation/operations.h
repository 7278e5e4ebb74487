/* What the ferry starts to have a kernel for the guest. */
#pragma once

#include "isolation/machine_spec.h"

typedef struct {
    const Order *order;
    int stream;  /* the guest's end of the link */
    int console; /* for all that is printed */
} Machine;

/* Each starts processes that last as long as the guest does. */
bool machine_start_vm(const Machine *machine, GError **error);
bool machine_start_gvisor(const Machine *machine, GError **error);

/* What a VM has beyond the run's limit, for its kernel. */
#define MACHINE_KERNEL_BYTES (128ULL << 20)

/* An anonymous file with the guest and the modules that it needs, as Linux unpacks at boot; or -1.
 * The modules are /modules/0.ko, /modules/1.ko and so on, to be loaded in that order. */
int machine_make_initramfs(const char *const *modules, GError **error);
