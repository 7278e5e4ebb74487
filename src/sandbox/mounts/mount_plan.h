/* What a sandbox's file tree is made of. A plan is only data; mount_tree.c builds it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef enum {
    MOUNT_READ_ONLY, /* the host's `source`, a file or a tree */
    MOUNT_WRITABLE,  /* the same, writable */
    MOUNT_AS_IS,     /* the same, with the host's own options */
    MOUNT_OVERLAY,   /* `source` below `upper`; read-only if there is no `work` */
    MOUNT_TMPFS,     /* empty and writable, of `size_bytes` */
    MOUNT_SYMLINK,   /* a link whose text is `source` */
    MOUNT_FILE,      /* a file whose content is `source` */
    MOUNT_BYTES,     /* a file of `content`, which may cover one that another entry shows */
    MOUNT_DEVICE,    /* the host's device node `source` */
    MOUNT_OWN_NODE,  /* a directory with the run's own node for the device `source`; takes root */
    MOUNT_PROC,      /* the sandbox's own processes */
    MOUNT_DEVPTS,    /* the sandbox's own terminals */
    MOUNT_EMPTY,     /* hides the file or directory that another entry shows there */
} MountKind;

/* Every other mount is nosuid, and all but devices are nodev. An overlay is volatile, and where
 * identity_is_privileged() it has redirect_dir on. */
typedef struct {
    MountKind kind;
    char *target; /* absolute, in normal form, and reached through no symlink */
    char *source;
    char *upper;
    char *work;
    uint64_t size_bytes;
    GBytes *content;
} Mount;

/* An array of Mount. Order does not matter: parents are mounted first. Of two entries with one
 * target, the later counts. */
typedef GPtrArray MountPlan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MountPlan, g_ptr_array_unref)

MountPlan *mount_plan_new(void);
Mount *mount_plan_add(MountPlan *plan, MountKind kind, const char *target, const char *source);
void mount_plan_add_tmpfs(MountPlan *plan, const char *target, uint64_t size_bytes);
void mount_plan_add_bytes(MountPlan *plan, const char *target, GBytes *content);
void mount_plan_add_overlay(MountPlan *plan, const char *target, const char *lower,
                            const char *upper, const char *work);

/* Appends copies of the entries of `more`. */
void mount_plan_extend(MountPlan *plan, const MountPlan *more);

/* Puts parents first. */
void mount_plan_sort(MountPlan *plan);

/* The entry that decides what is at `path`, or NULL if that is the bare root. */
const Mount *mount_plan_cover(const MountPlan *plan, const char *path);

/* The calls below look at the host, and at the plan as it is: make them after the others. */

/* Adds the symlinks on the way to a host path, and returns where they lead. NULL if that is
 * nowhere, or if the way crosses something writable, such as the workspace: what a repository
 * holds must never choose what is mounted. */
char *mount_plan_follow(MountPlan *plan, const char *path);

/* Shows a host path read-only at its own place, with each symlink on the way to it. False if it
 * cannot be followed, or if it would take the place of a tmpfs such as the home. */
bool mount_plan_expose(MountPlan *plan, const char *path);

/* Covers a host path, if the plan shows it. */
void mount_plan_hide(MountPlan *plan, const char *path);
