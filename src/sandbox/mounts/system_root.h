/* The part of the file tree that every sandbox has. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* Inside a run, the one place on disk for temporary files. */
#define INSIDE_DISK "/var/scratch"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define SYSTEM_USER "agent"
#define SYSTEM_HOSTNAME "postern"
#define SYSTEM_TMPFS_BYTES (512ULL << 20)

/* /proc, /dev, /tmp, and an /etc that knows one user, who lives at `home`. */
MountPlan *system_root_frame(const char *home);

/* That, and the host's programs (data/system-paths.json). */
MountPlan *system_root_plan(const char *home);

/* Covers what /proc tells about the host's keys and boot. After this the kernel lets no nested
 * sandbox mount a /proc of its own. */
void system_root_mask_proc(MountPlan *plan);
