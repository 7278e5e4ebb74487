/* One descriptor at one end of a link, whose twin is at the other. For link.c alone. */
#pragma once

#include "base/span.h"

#include <stdint.h>

/* What a descriptor is to the side that holds it. */
typedef enum {
    STREAM_SOCKET,
    STREAM_PACKETS,        /* each may bring a descriptor */
    STREAM_SOURCE,         /* the reading end of a pipe */
    STREAM_SINK,           /* the writing end */
    STREAM_MASTER,         /* of a terminal */
    STREAM_TERMINAL_PROXY, /* the twin of that; see sandbox/terminal.h */
    STREAM_FILE,           /* copied whole, so it is no stream for long */
    STREAM_KIND_COUNT,
} StreamKind;

enum {
    STREAM_READ_MAX = 64 * 1024,
    STREAM_WINDOW = 256 * 1024, /* what may be sent and not yet written at the other end */
};

typedef struct {
    uint32_t id;
    uint32_t parent; /* the stream on which it was passed, or 0 */
    StreamKind kind;
    int fd;
    bool reads;
    bool writes;
    bool is_ending;    /* the twin sends no more */
    bool is_cut;       /* the twin's connection was reset, and so will ours be */
    bool was_reset;    /* ours was, and a write was told; a read then gets a plain end */
    bool has_hung_up;  /* poll(2) would never wait for it again */
    bool is_held;      /* a packet waits for the output that went before it */
    uint64_t sent;     /* these three count as stream_cost() does */
    uint64_t written;  /* at the other end */
    uint64_t flush_to; /* what must have been written there for a barrier to lift */
    GQueue queue;
    size_t queued;
} Stream;

/* STREAM_KIND_COUNT if it is nothing that can have a twin. */
StreamKind stream_kind_of(int fd);

/* Takes `fd`. */
Stream *stream_new(uint32_t id, StreamKind kind, int fd);
void stream_free(void *data);

/* The twin of a stream of `kind`, and *far, which stands for what that stream's owner was given. */
Stream *stream_new_twin(uint32_t id, StreamKind kind, int *far);

/* Even a short packet has a price, which bounds how many can wait. */
static inline size_t stream_cost(size_t len)
{
    return len + 256;
}

/* As read(2). *fd is the descriptor that came along, or -1. */
ssize_t stream_read(const Stream *stream, char bytes[STREAM_READ_MAX], int *fd);

/* Takes `fd`, which may be -1. */
void stream_enqueue(Stream *stream, Span bytes, int fd);

/* Writes what the descriptor will take, and adds its cost to *done. False if it never will. */
bool stream_write(Stream *stream, uint32_t *done);

void stream_stop_writing(Stream *stream);
