/* A mount plan lists all that a sandbox's file tree is made of. The supervisor puts one together,
 * and the sandbox's first process carries it out (mount_tree.h). The sandbox sees nothing of the
 * host that the plan does not list. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef enum {
    MOUNT_READ_ONLY, /* the host's file or tree `source`, read-only */
    MOUNT_WRITABLE,  /* the host's file or tree `source`, writable */
    MOUNT_AS_IS,     /* the host's file or tree `source`, with the host's mount options */
    MOUNT_OVERLAY,   /* an overlayfs of `upper` over `source`; read-only without `work` */
    MOUNT_TMPFS,     /* empty and writable, of `size_bytes` */
    MOUNT_SYMLINK,   /* a link whose text is `source` */
    MOUNT_FILE,      /* a file whose content is `source` */
    MOUNT_BYTES,     /* a file of `content`, which may cover one that another entry shows */
    MOUNT_DEVICE,    /* the host's device node `source` */
    MOUNT_OWN_NODE,  /* a directory with a new node for the device `source`; needs root */
    MOUNT_PROC,      /* a /proc with only the sandbox's processes */
    MOUNT_DEVPTS,    /* a /dev/pts with only the sandbox's terminals */
    MOUNT_EMPTY,     /* hides the file or directory that another entry shows there */
} MountKind;

/* One entry of a plan. Except for MOUNT_AS_IS, every mount is nosuid, and all but devices are
 * nodev. An overlay has the option "volatile", and also redirect_dir if
 * identity_is_privileged(). */
typedef struct {
    MountKind kind;
    char *target; /* absolute, in normal form, and reached through no symlink */
    char *source;
    char *upper;
    char *work;
    uint64_t size_bytes;
    GBytes *content;
    bool is_executable;   /* for MOUNT_BYTES */
    bool is_user_overlay; /* see user_overlay.h */
} Mount;

/* An array of Mount. Order does not matter: parents are mounted first. Of two entries with one
 * target, the later counts. */
typedef GPtrArray MountPlan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MountPlan, g_ptr_array_unref)

MountPlan *mount_plan_new(void);

/* Adds an entry in place of any that has the same target, and returns it. The strings are
 * copied. */
Mount *mount_plan_add(MountPlan *plan, MountKind kind, const char *target, const char *source);
void mount_plan_add_tmpfs(MountPlan *plan, const char *target, uint64_t size_bytes);
Mount *mount_plan_add_bytes(MountPlan *plan, const char *target, GBytes *content);
void mount_plan_add_overlay(MountPlan *plan, const char *target, const char *lower,
                            const char *upper, const char *work);

/* Appends copies of the entries of `more`. */
void mount_plan_extend(MountPlan *plan, const MountPlan *more);

/* Sorts the entries so that each directory comes before what is mounted below it. */
void mount_plan_sort(MountPlan *plan);

/* The deepest entry whose target is `path` or a directory above it, or NULL if there is none. */
const Mount *mount_plan_cover(const MountPlan *plan, const char *path);

/* The functions below depend on the host's files, and on the entries that the plan has so far. So
 * call them after the plan's other entries have been added. */

/* Resolves the absolute host path `path`, and adds each symlink on the way to the plan. Returns the
 * real path. Returns NULL if it does not exist, or if the way crosses a writable entry such as the
 * workspace: what a repository holds must never choose what is mounted. */
char *mount_plan_follow(MountPlan *plan, const char *path);

/* Shows a host path read-only at the same path in the sandbox, with each symlink on the way to it.
 * Returns false if mount_plan_follow() fails, or if it would replace a tmpfs such as the home. */
bool mount_plan_expose(MountPlan *plan, const char *path);

/* If the plan shows the host path `path`, covers it with an empty file or directory, and returns
 * true. */
bool mount_plan_hide(MountPlan *plan, const char *path);

/* Whether the sandbox will have something at `path`, which must pass through no symlink. A
 * directory that exists only to hold other entries does not count. */
bool mount_plan_has(const MountPlan *plan, const char *path);

/* Whether an entry can be added at `path` without touching the host or a workspace. */
bool mount_plan_is_blank(const MountPlan *plan, const char *path);
