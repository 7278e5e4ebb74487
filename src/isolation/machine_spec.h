/* What the supervisor tells postern-vm-host, and postern-vm-host tells postern-guest, when a run
 * has a kernel of its own (gVisor or a VM). The "machine" is the set of host processes that run
 * that kernel.
 *
 *     supervisor ──▶ postern-vm-host ══link══▶ postern-guest ──▶ postern-init ──▶ the command
 *                    └─ in an outer namespace sandbox, with QEMU and virtiofsd, or with runsc
 *
 * postern-vm-host is process 1 of the outer sandbox, and the supervisor treats it as it would
 * postern-init. It starts the machine, and passes its descriptors on to the guest over the link
 * (link/link.h). postern-guest is process 1 under the guest kernel, and starts the same
 * postern-init that any sandbox has. The guest trusts the host, but the host does not trust the
 * guest. */
#pragma once

#include "sandbox/sandbox.h"

/* Paths in the outer sandbox. MACHINE_SHARE is the directory that the guest gets as its root. */
#define MACHINE_SHARE "/guest"
#define MACHINE_KERNEL "/machine/kernel"
#define MACHINE_MODULES "/machine/modules"

/* The paths of postern-guest and postern-init, as the guest sees them. */
#define MACHINE_GUEST "/.postern/guest"
#define MACHINE_INIT "/.postern/init"

/* The virtiofs tag by which a VM mounts MACHINE_SHARE. */
#define MACHINE_SHARE_TAG "share"

enum {
    MACHINE_SPEC_FD = 3 /* the descriptor on which postern-vm-host finds the spec */
};

/* The types of message for link_send(). Each comment says who sends it, and what it carries. */
enum {
    MESSAGE_HELLO,   /* guest: it has booted */
    MESSAGE_CLOCK,   /* host: the time, in microseconds since 1970 */
    MESSAGE_STREAM,  /* host: 0, 1 or 2, with the pipe for that standard stream */
    MESSAGE_CHANNEL, /* host: with the socket on which init talks to the supervisor */
    MESSAGE_SPEC,    /* host: with a file that holds the MachineSpec */
    MESSAGE_SIGNAL,  /* host: a signal to send to init */
    MESSAGE_LIMIT,   /* guest: the ReachedLimit that its kernel enforced, if any */
    MESSAGE_EXIT,    /* guest: the exit status of init */
};

/* A value for MachineSpec.streams: this stream shares the pipe of the one before it, as with
 * 2>&1. */
enum {
    MACHINE_SAME_PIPE = -3
};

typedef struct {
    char *backend; /* the name of the isolation back end */
    bool emulate;  /* a VM runs without KVM */
    bool root;     /* the command is root in its VM */
    Filtering filtering;
    Limits limits;
    char **argv;
    char **env;
    char *cwd;
    /* Stdin, stdout and stderr. A negative value is as in SandboxSpec.fds, or MACHINE_SAME_PIPE.
     * Any other value means postern-vm-host's own stream of the same index. */
    int streams[3];
    GArray *ports;     /* of LoopbackPort: the edge's ports */
    MountPlan *mounts; /* what the guest mounts itself, and which paths are writable; no sources */
    char **programs;   /* the paths of runsc; or of QEMU, virtiofsd and, for root, mke2fs */
    char *disk;        /* with `root`: where to make the disk image, as a path in the guest */
} MachineSpec;

/* Serialises `spec` into an anonymous file, and returns its descriptor or -1. */
int machine_spec_to_fd(const MachineSpec *spec, GError **error);

/* Reads a spec that machine_spec_to_fd() wrote. The file must come from a trusted process. */
bool machine_spec_from_fd(int fd, MachineSpec *spec, GError **error);

void machine_spec_clear(MachineSpec *spec);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MachineSpec, machine_spec_clear)
