/* What the supervisor tells the VM host, and the VM host the guest.
 *
 *     supervisor ──▶ VM host ══link══▶ guest ──▶ init ──▶ the command
 *                    └─ in a namespace sandbox, with QEMU and its file server, or with runsc
 *
 * To the supervisor the VM host is init; and the guest starts the same init as any sandbox has. */
#pragma once

#include "sandbox/sandbox.h"

/* In the VM host's sandbox. The run's files are below the first. */
#define MACHINE_SHARE "/guest"
#define MACHINE_KERNEL "/machine/kernel"
#define MACHINE_MODULES "/machine/modules"

/* In the run's files. */
#define MACHINE_GUEST "/.postern/guest"
#define MACHINE_INIT "/.postern/init"

#define MACHINE_SHARE_TAG "share"

enum {
    MACHINE_SPEC_FD = 3 /* the VM host's */
};

/* On the link. The guest says the first and the last two. */
enum {
    MESSAGE_HELLO,
    MESSAGE_CLOCK,   /* microseconds since 1970 */
    MESSAGE_STREAM,  /* which of the three, with its pipe */
    MESSAGE_CHANNEL, /* with init's */
    MESSAGE_SPEC,    /* with this, as a file */
    MESSAGE_SIGNAL,
    MESSAGE_LIMIT,
    MESSAGE_EXIT,
};

/* As a member of MachineSpec.streams: the same pipe as the stream before. */
enum {
    MACHINE_SAME_PIPE = -3
};

typedef struct {
    char *backend;
    bool emulate;
    bool root;
    Filtering filtering;
    Limits limits;
    char **argv;
    char **env;
    char *cwd;
    int streams[3];    /* as in SandboxSpec, and a descriptor is the VM host's of that number */
    GArray *ports;     /* of LoopbackPort */
    MountPlan *mounts; /* those of the run's that are the guest's own, or are writable; no source */
    char **programs;   /* runsc; or QEMU, virtiofsd and, for root, mke2fs */
    char *disk;        /* in the run's files: where root's disk is to be made */
} MachineSpec;

/* An anonymous file, or -1. */
int machine_spec_to_fd(const MachineSpec *spec, GError **error);
bool machine_spec_from_fd(int fd, MachineSpec *spec, GError **error);

void machine_spec_clear(MachineSpec *spec);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MachineSpec, machine_spec_clear)
