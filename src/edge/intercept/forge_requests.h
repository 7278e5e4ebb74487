/* The edge's line to the supervisor's clerk, which does for the door all that needs more than a
 * read token. edge/protocol.h has the messages. There is one spool, so errands take turns. */
#pragma once

#include "edge/proxy.h"

typedef struct Errands Errands;

/* Starts zeroed, but for the three fields at the top. */
typedef struct {
    void (*has_turn)(void *owner); /* the spool is empty, and this errand's to fill */
    void (*answered)(void *owner, const json_t *answer);
    void *owner;
    GList waiting;
} Errand;

/* `on_token` gets each "token" message, whether or not one was asked for. */
Errands *errands_new(Proxy *proxy, void (*on_token)(void *owner, json_t *message), void *owner);

void errands_ask_token(Errands *errands, bool rejected);

/* `has_turn` may be called before this returns. */
void errand_queue(Errands *errands, Errand *errand);

/* Only in its turn. */
bool errand_spool(Span bytes, GError **error);

/* Ends its turn to write. Takes `message`. */
void errand_send(Errands *errands, json_t *message);

/* Nothing is called after this. What was sent is carried out all the same. */
void errand_cancel(Errands *errands, Errand *errand);
