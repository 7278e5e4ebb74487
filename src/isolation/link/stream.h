/* One descriptor at one end of a link, whose twin is at the other. For link.c alone. */
#pragma once

#include "base/span.h"

#include <stdint.h>

/* What a descriptor is to the side that holds it. */
typedef enum {
    LANE_STREAM,
    LANE_PACKETS, /* each may bring a descriptor */
    LANE_SOURCE,  /* the reading end of a pipe */
    LANE_SINK,    /* the writing end */
    LANE_MASTER,  /* of a terminal */
    LANE_KEYS,    /* the twin of that; see sandbox/terminal.h */
    LANE_FILE,    /* copied whole, so it is no lane for long */
    LANE_KIND_COUNT,
} LaneKind;

enum {
    LANE_READ_MAX = 64 * 1024,
    LANE_WINDOW = 256 * 1024, /* what may be sent and not yet written at the other end */
};

typedef struct {
    uint32_t id;
    uint32_t parent; /* the lane on which it was passed, or 0 */
    LaneKind kind;
    int fd;
    bool reads;
    bool writes;
    bool is_ending;    /* the twin sends no more */
    bool is_cut;       /* the twin's connection was reset, and so will ours be */
    bool was_reset;    /* ours was, and a write was told; a read then gets a plain end */
    bool has_hung_up;  /* poll(2) would never wait for it again */
    bool is_held;      /* a packet waits for the output that went before it */
    uint64_t sent;     /* these three count as lane_cost() does */
    uint64_t written;  /* at the other end */
    uint64_t flush_to; /* what must have been written there for a barrier to lift */
    GQueue queue;
    size_t queued;
} Lane;

/* LANE_KIND_COUNT if it is nothing that can have a twin. */
LaneKind lane_kind_of(int fd);

/* Takes `fd`. */
Lane *lane_new(uint32_t id, LaneKind kind, int fd);
void lane_free(void *data);

/* The twin of a lane of `kind`, and *far, which stands for what that lane's owner was given. */
Lane *lane_new_twin(uint32_t id, LaneKind kind, int *far);

/* Even a short packet has a price, which bounds how many can wait. */
static inline size_t lane_cost(size_t len)
{
    return len + 256;
}

/* As read(2). *fd is the descriptor that came along, or -1. */
ssize_t lane_read(const Lane *lane, char bytes[LANE_READ_MAX], int *fd);

/* Takes `fd`, which may be -1. */
void lane_enqueue(Lane *lane, Span bytes, int fd);

/* Writes what the descriptor will take, and adds its cost to *done. False if it never will. */
bool lane_write(Lane *lane, uint32_t *done);

void lane_stop_writing(Lane *lane);
