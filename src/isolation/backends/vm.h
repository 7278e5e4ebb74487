/* The supervisor's half of the "vm" back end, which runs the command in a QEMU microvm. These are
 * operations of a Backend (isolation/operations.h); qemu.h has the half that starts the VM. */
#pragma once

#include "isolation/operations.h"

/* Finds QEMU, virtiofsd, a kernel with its modules, /dev/kvm unless the VM is emulated, and mke2fs
 * if the command is to be root. Opens no device. */
bool vm_find_requirements(const Isolation *isolation, Requirements *needs, GError **error);

/* Adds the kernel, its modules and /dev/kvm to the sandbox around QEMU, and raises that sandbox's
 * limits by what QEMU and the guest kernel use. */
bool vm_prepare(const BackendRequest *request, const Requirements *needs, OuterSandbox *outer,
                GError **error);
