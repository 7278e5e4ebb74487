/* Asks systemd for a transient scope; see org.freedesktop.systemd1(5). */
#pragma once

#include "sandbox/limits/resources.h"

#include <stdbool.h>
#include <sys/types.h>

/* True if the request was accepted; systemd moves the process a moment later. It removes the scope
 * by itself once that is empty. */
bool systemd_scope_start(const char *unit, const Limits *limits, pid_t pid);
