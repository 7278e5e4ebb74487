/* Asks systemd to put a process into a transient scope, which is a cgroup with limits; see
 * org.freedesktop.systemd1(5). cgroup.c falls back on this when it may not make cgroups itself. */
#pragma once

#include "sandbox/limits/resources.h"

#include <stdbool.h>
#include <sys/types.h>

/* Asks for a scope called `unit` that holds `pid`. Returns true if systemd accepted the request; it
 * moves the process a moment later, and removes the scope by itself once that is empty. */
bool systemd_scope_start(const char *unit, const Limits *limits, pid_t pid);
