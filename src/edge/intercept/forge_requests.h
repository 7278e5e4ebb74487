/* The edge's line to the supervisor's clerk, which does for the door all that needs more than a
 * read token. edge/protocol.h has the messages. There is one spool, so errands take turns. */
#pragma once

#include "edge/proxy.h"

typedef struct ForgeRequests ForgeRequests;

/* Starts zeroed, but for the three fields at the top. */
typedef struct {
    void (*has_turn)(void *owner); /* the spool is empty, and this errand's to fill */
    void (*answered)(void *owner, const json_t *answer);
    void *owner;
    GList waiting;
} ForgeRequest;

/* `on_token` gets each "token" message, whether or not one was asked for. */
ForgeRequests *forge_requests_new(Proxy *proxy, void (*on_token)(void *owner, json_t *message),
                                  void *owner);

void forge_requests_ask_token(ForgeRequests *queue, bool rejected);

/* `has_turn` may be called before this returns. */
void forge_request_queue(ForgeRequests *queue, ForgeRequest *request);

/* Only in its turn. */
bool forge_request_spool(Span bytes, GError **error);

/* Ends its turn to write. Takes `message`. */
void forge_request_send(ForgeRequests *queue, json_t *message);

/* Nothing is called after this. What was sent is carried out all the same. */
void forge_request_cancel(ForgeRequests *queue, ForgeRequest *request);
