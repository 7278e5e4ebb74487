/* Keeps a sandbox to its memory limit where no cgroup does, by measuring. sandbox.c checks a few
 * times a second. It counts the processes' anonymous, shared and swapped pages, and the sandbox's
 * tmpfs mounts. It does not see kernel memory, or a memfd that no process has mapped. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

typedef struct MemoryWatch MemoryWatch;

/* `root` is a descriptor for the sandbox's root directory, and `plan` has its mounts. Call this
 * before the command starts, while the sandbox's paths can still be trusted. */
MemoryWatch *memory_watch_new(int root, const MountPlan *plan, GError **error);
void memory_watch_free(MemoryWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemoryWatch, memory_watch_free)

/* Also counts the memfds that the sandbox's processes have open at this moment. QEMU and gVisor
 * keep a guest's memory in those, so it is an error if there is none. */
bool memory_watch_add_files(MemoryWatch *watch, GError **error);

bool memory_watch_exceeds(MemoryWatch *watch, uint64_t limit_bytes);
