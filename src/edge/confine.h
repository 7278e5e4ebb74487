/* Takes privileges away from the postern-edge process. The edge parses hostile bytes while it holds
 * the run's credentials, so a bug in it must reach as little as possible. edge/main.c calls these
 * as it starts. */
#pragma once

#include "base/error.h"

/* Makes the process non-dumpable, so that no debugger and no core file can read its memory. Call it
 * before any secret is read. */
bool confine_memory(GError **error);

/* Drops all capabilities, and applies Landlock and seccomp. Afterwards the process can open only
 * TLS trust roots and /etc/hosts, and only to read. It cannot start a process, map new code, or
 * make a socket other than TCP or UDP. Call it once every other file has been read. */
bool confine_process(GError **error);

/* In a sanitized build, reports on stderr the memory that nothing points to. The edge leaves by
 * _exit(), which skips LeakSanitizer's own check. Call this while the proxy is still in scope. */
void confine_check_leaks(void);
