/* What the supervisor tells the ferry, and the ferry the guest.
 *
 *     supervisor ──▶ ferry ══link══▶ guest ──▶ init ──▶ the command
 *                    └─ in a namespace sandbox, with QEMU and its file server, or with runsc
 *
 * To the supervisor the ferry is init; and the guest starts the same init as any sandbox has. */
#pragma once

#include "policy/config/isolation.h"
#include "sandbox/sandbox.h"

/* In the ferry's sandbox. The run's files are below the first. */
#define ORDER_SHARE "/guest"
#define ORDER_KERNEL "/machine/kernel"
#define ORDER_MODULES "/machine/modules"

/* In the run's files. */
#define ORDER_GUEST "/.postern/guest"
#define ORDER_INIT "/.postern/init"

#define ORDER_SHARE_TAG "share"

enum {
    ORDER_FD = 3 /* the ferry's */
};

/* On the link. The guest says the first and the last two. */
enum {
    WORD_HELLO,
    WORD_CLOCK,   /* microseconds since 1970 */
    WORD_STREAM,  /* which of the three, with its pipe */
    WORD_CHANNEL, /* with init's */
    WORD_ORDER,   /* with this, as a file */
    WORD_SIGNAL,
    WORD_BREACH,
    WORD_EXIT,
};

/* As a member of Order.streams: the same pipe as the stream before. */
enum {
    ORDER_SAME_PIPE = -3
};

typedef struct {
    IsolationKind kind;
    bool emulate;
    bool root;
    Filtering filtering;
    Limits limits;
    char **argv;
    char **env;
    char *cwd;
    int streams[3];    /* as in SandboxSpec, and a descriptor is the ferry's of that number */
    GArray *ports;     /* of LoopbackPort */
    MountPlan *mounts; /* those of the run's that are the guest's own, or are writable; no source */
    char **programs;   /* runsc; or QEMU, virtiofsd and, for root, mke2fs */
    char *disk;        /* in the run's files: where root's disk is to be made */
} Order;

/* An anonymous file, or -1. */
int order_to_fd(const Order *order, GError **error);
bool order_from_fd(int fd, Order *order, GError **error);

void order_clear(Order *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)
