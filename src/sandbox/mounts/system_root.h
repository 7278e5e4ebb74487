/* Starts the mount plan of a sandbox with the parts that every sandbox has: /proc, /dev, /tmp, a
 * minimal /etc, and usually the host's system programs. Callers then add the workspace and the
 * rest. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* The path, inside a sandbox, of the only temporary directory that is on disk and not in memory. */
#define INSIDE_DISK "/var/scratch"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define SYSTEM_USER "agent"
#define SYSTEM_HOSTNAME "postern"
#define SYSTEM_TMPFS_BYTES (512ULL << 20)

/* A new plan with /proc, /dev, /tmp, and an /etc whose one real user has the home directory `home`.
 * It has no programs, so it suits a run that brings its own root file system. */
MountPlan *system_root_bare_plan(const char *home);

/* A new plan with all of system_root_bare_plan(), and the host's programs and libraries, read-only.
 * data/system-paths.json lists those. */
MountPlan *system_root_plan(const char *home);

/* Hides /proc/keys and /proc/cmdline, which tell about the host. The kernel then lets no nested
 * sandbox mount a /proc of its own. */
void system_root_mask_proc(MountPlan *plan);
