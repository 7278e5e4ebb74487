/* One of the descriptors that a link (link.h) carries between the host and a guest, with the data
 * that waits to be written to it. The matching descriptor at the other end of the link is its twin.
 * This module does the I/O on the descriptor; link.c, its only user, has the protocol. */
#pragma once

#include "base/span.h"

#include <stdint.h>

/* The type of a descriptor, at the end of the link that holds it. */
typedef enum {
    STREAM_SOCKET,         /* a stream socket */
    STREAM_PACKETS,        /* a packet socket; each packet may bring a descriptor */
    STREAM_SOURCE,         /* the reading end of a pipe */
    STREAM_SINK,           /* the writing end of a pipe */
    STREAM_MASTER,         /* the master of a terminal */
    STREAM_TERMINAL_PROXY, /* the twin of a master: a socket, as in sandbox/terminal.h */
    STREAM_FILE,           /* a regular file, which is copied whole and gets no Stream */
    STREAM_KIND_COUNT,
} StreamKind;

enum {
    STREAM_READ_MAX = 64 * 1024,
    STREAM_WINDOW = 256 * 1024, /* the most that is sent but not yet written to the twin */
};

typedef struct {
    uint32_t id;
    uint32_t parent; /* the id of the packet socket over which it was passed, or 0 */
    StreamKind kind;
    int fd;
    bool reads;        /* `fd` is still being read */
    bool writes;       /* `fd` can still be written to */
    bool is_ending;    /* the twin sends no more */
    bool is_cut;       /* the twin's connection was reset, so reset this one on closing */
    bool was_reset;    /* a write saw a reset, so a read will see only a plain end */
    bool has_hung_up;  /* poll(2) has reported POLLHUP, and would do so at once again */
    bool is_held;      /* a packet is held back until earlier output has been delivered */
    uint64_t sent;     /* running totals, in units of stream_cost(): read from `fd` and sent; */
    uint64_t written;  /* acknowledged as written to the twin; */
    uint64_t flush_to; /* and what `written` must reach for a flush to be complete */
    GQueue queue;      /* data from the twin that waits to be written to `fd` */
    size_t queued;     /* the cost of `queue` */
} Stream;

/* The type of `fd`, or STREAM_KIND_COUNT if a link cannot carry it. */
StreamKind stream_kind_of(int fd);

/* Takes ownership of `fd`, and makes it non-blocking. */
Stream *stream_new(uint32_t id, StreamKind kind, int fd);
void stream_free(void *data);

/* Makes the twin of a descriptor of `kind` at the other end, as a new pipe or socket pair. The
 * Stream has one end of that pair, and *far gets the other, for the program that was to receive the
 * descriptor. Returns NULL on failure. */
Stream *stream_new_twin(uint32_t id, StreamKind kind, int *far);

/* How much of the window `len` bytes use. The fixed part bounds how many small packets can wait. */
static inline size_t stream_cost(size_t len)
{
    return len + 256;
}

/* Reads from the descriptor as read(2) does. *fd gets a descriptor that came with a packet, or
 * -1. */
ssize_t stream_read(const Stream *stream, char bytes[STREAM_READ_MAX], int *fd);

/* Queues `bytes` for stream_write(). Takes ownership of `fd`, a descriptor to pass with them, or
 * -1. */
void stream_enqueue(Stream *stream, Span bytes, int fd);

/* Writes as much of the queue as the descriptor takes without blocking, and adds the cost of that
 * to *done. Returns false if the descriptor can never be written to again. */
bool stream_write(Stream *stream, uint32_t *done);

/* Drops the queue, and shuts down the writing half of a stream socket. */
void stream_stop_writing(Stream *stream);
