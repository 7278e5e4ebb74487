/* The edge parses hostile bytes while it holds credentials, so it gives up all it can. */
#pragma once

#include "base/error.h"

/* First of all: no debugger and no core file can read this process. */
bool confine_memory(GError **error);

/* Once its files are read: no capabilities, no files but trust roots and /etc/hosts, no
 * writing to any path, no new process, no new code, and no socket but TCP and UDP. */
bool confine_process(GError **error);

/* In a sanitized build, reports on stderr the memory that nothing points to. The edge leaves by
 * _exit(), which skips LeakSanitizer's own check. Call this while the proxy is still in scope. */
void confine_check_leaks(void);
