/* Carries descriptors between two kernels, over one stream of bytes.
 *
 * A descriptor that is handed to one end gets a twin at the other, and what is written to either
 * can be read from the other: sockets, pipes, a terminal's master. A descriptor that is passed on a
 * packet socket gets a twin in its turn, so the programs at both ends speak as if they were on one
 * kernel. Each has its own window, and a slow reader holds up no other.
 *
 * The far end is not trusted. It can bring about only new pipes, socket pairs and anonymous files,
 * and the connections that `dial` makes. SIGPIPE must be blocked or ignored. */
#pragma once

#include "base/error.h"

#include <poll.h>
#include <stdint.h>

enum {
    LINK_STREAMS_MAX = 8192,
    LINK_FILE_MAX = 16 << 20,
};

typedef enum {
    LINK_HOST,
    LINK_GUEST,
} LinkSide;

typedef struct {
    /* What the far end gave to link_send(). Takes `fd`, which may be -1. */
    void (*on_message)(void *data, uint32_t type, uint64_t value, int fd);
    /* For the far end's link_forward(): a socket, or -1. May be NULL. */
    int (*dial)(void *data, uint64_t place);
    void *data;
} LinkOwner;

typedef struct Link Link;

/* Takes `stream`. */
Link *link_new(int transport, LinkSide side, LinkOwner owner);
void link_free(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_free)

/* Each takes `fd`. That of the first may be -1; that of the second is a socket, which is joined to
 * what the far end dials. */
void link_send(Link *link, uint32_t type, uint64_t value, int fd);
void link_forward(Link *link, uint64_t place, int fd);

/* Waits as poll(2) does, for `others` too, and carries what it can. False if the link is over. */
bool link_step(Link *link, struct pollfd *others, size_t other_count, int timeout_ms,
               GError **error);

/* The second is true once all that pipes, terminals and packet sockets held at the time of the
 * first has been written at the far end. */
void link_flush(Link *link);
bool link_is_flushed(const Link *link);
