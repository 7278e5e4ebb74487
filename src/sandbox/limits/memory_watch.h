/* Measures a sandbox's memory where no cgroup holds it: its processes' own pages, and its tmpfs
 * mounts. It does not see kernel memory, or an anonymous file that nobody has mapped. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

typedef struct MemoryWatch MemoryWatch;

/* `root` is the sandbox's root directory. Call it before the command starts. */
MemoryWatch *memory_watch_new(int root, const MountPlan *plan, GError **error);
void memory_watch_free(MemoryWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemoryWatch, memory_watch_free)

/* Has it count the anonymous files that are open now, which is where a guest's memory is. */
bool memory_watch_add_files(MemoryWatch *watch, GError **error);

bool memory_watch_exceeds(MemoryWatch *watch, uint64_t limit_bytes);
