/* The edge under test, in this process, and all that is around it. The edge's own code runs as it
 * is. Its calls to connect(2) and to the decision log are caught by the linker (see meson.build),
 * so no byte reaches a network. There is one edge, which serves one input after another. */
#pragma once

#include "peer.h"

typedef struct {
    GPtrArray *calls;
    GPtrArray *peers;
    Peer next_server; /* the plan of each server that the edge connects to from now on */
    bool refuses_next_connection;
    bool approves_at_once;
} Rig;

/* Empty, and valid until rig_end(). */
Rig *rig_begin(void);

/* Closes every peer, and checks that the edge then lets go of all that it held for them. */
void rig_end(void);

void rig_connect(Peer plan);

/* Steps each peer once, and runs the edge until it waits. False if nothing moved. */
bool rig_turn(void);
void rig_settle(void);

/* Brings each of the edge's deadlines so much nearer. */
void rig_pass_time(unsigned seconds);

/* Answers the oldest question of the edge's. False if none waits. */
bool rig_decide(bool approves);

/* call_excuse() for each call to the site. */
void rig_excuse(Site site);
