/* How postern-gate, and the other helpers that parse untrusted content, confine themselves before
 * they read any. They use Landlock, seccomp and resource limits, and need no namespace. The git
 * processes that they start inherit the confinement. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* For postern-gate. Afterwards the process is in `scratch_dir`, and can write only there. It can
 * read `objects_dirs`, `shallow_file` (which may be NULL) and the system's programs. It cannot open
 * a socket or signal a process, and its memory, CPU time and file sizes are capped. */
bool gate_confine(char *const *objects_dirs, const char *shallow_file, const char *scratch_dir,
                  int64_t cpu_ms, GError **error);

/* For postern-scan. Afterwards the process can read files, but cannot write or execute one, open a
 * socket or signal a process. */
bool scan_confine(GError **error);

/* For postern-text. Afterwards the process cannot open any file or socket, and its memory and CPU
 * time are capped. */
bool text_confine(int cpu_seconds, GError **error);
