/* The edge parses hostile bytes while it holds credentials, so it gives up all it can. */
#pragma once

#include "base/error.h"

/* First of all: no debugger and no core file can read this process. */
bool confine_memory(GError **error);

/* Once its files are read: no capabilities, no files but trust roots and /etc/hosts, no
 * writing to any path, no new process, no new code, and no socket but TCP and UDP. */
bool confine_process(GError **error);
