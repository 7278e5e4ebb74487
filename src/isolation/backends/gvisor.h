/* The "gvisor" back end, which runs the command under gVisor: a kernel that is an ordinary process
 * of the host, started by the program runsc. These are the operations of its Backend; see
 * isolation/operations.h. */
#pragma once

#include "isolation/operations.h"

bool gvisor_find_requirements(const Isolation *isolation, Requirements *needs, GError **error);
bool gvisor_prepare(const BackendRequest *request, const Requirements *needs, OuterSandbox *outer,
                    GError **error);
bool gvisor_start(const Machine *machine, GError **error);
