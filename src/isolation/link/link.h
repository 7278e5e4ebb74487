/* The link carries many descriptors between two kernels, the host's and a guest's, over a single
 * byte stream (the transport). postern-vm-host has one end of it, and postern-guest the other.
 *
 * When a descriptor is handed to one end, the other end makes a matching descriptor, its twin, and
 * what is written to either can be read from the other. That works for sockets, pipes and a
 * terminal's master. A descriptor that is passed over a packet socket gets a twin in turn, so the
 * programs at the two ends can talk as if they shared a kernel. Each descriptor has its own
 * flow-control window, so a slow reader holds up no other.
 *
 * The far end is not trusted. All that it can make this end do is create pipes, socket pairs and
 * anonymous files, and call `dial`. SIGPIPE must be blocked or ignored. */
#pragma once

#include "base/error.h"

#include <poll.h>
#include <stdint.h>

enum {
    LINK_STREAMS_MAX = 8192,  /* open descriptors, beyond which the far end gets no more twins */
    LINK_FILE_MAX = 16 << 20, /* bytes in a regular file, which only the host may send */
};

typedef enum {
    LINK_HOST,
    LINK_GUEST,
} LinkSide;

typedef struct {
    /* Called for each link_send() of the far end. The callback owns `fd`, which is the twin of the
     * descriptor that was sent, or -1. */
    void (*on_message)(void *data, uint32_t type, uint64_t value, int fd);
    /* Called for each link_forward() of the far end. Returns a socket that is connected to the
     * destination numbered `place`, or -1. May be NULL, to refuse all. */
    int (*dial)(void *data, uint64_t place);
    void *data;
} LinkOwner;

typedef struct Link Link;

/* Takes ownership of the descriptor `transport`. */
Link *link_new(int transport, LinkSide side, LinkOwner owner);
void link_free(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_free)

/* Queues a message for the far end's on_message(). Takes ownership of `fd`, which may be -1. */
void link_send(Link *link, uint32_t type, uint64_t value, int fd);

/* Joins the connected socket `fd` to the socket that the far end's dial() returns for `place`.
 * Takes ownership of `fd`. */
void link_forward(Link *link, uint64_t place, int fd);

/* One turn of the event loop: waits as poll(2) does, and moves what data it can. `others` are the
 * caller's own descriptors, which are polled too and get their `revents` set. Returns false once
 * the far end has closed the link or broken the protocol. */
bool link_step(Link *link, struct pollfd *others, size_t other_count, int timeout_ms,
               GError **error);

/* Starts a flush of all that pipes, terminals and packet sockets hold at this moment. Call
 * link_step() until link_is_flushed() says that all of it has been written at the far end. */
void link_flush(Link *link);
bool link_is_flushed(const Link *link);
