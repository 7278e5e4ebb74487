/* The edge's channel to the forge monitor: the part of the supervisor that carries out the door's
 * writes, such as a push. door_call.c sends it requests, and door.c asks it for the real token with
 * which the edge reads from the forge. edge/protocol.h has the messages.
 *
 * A request's body, which may be a whole git pack, travels in a shared file, the spool. There is
 * one spool, so requests take turns: queue a request, wait for `has_turn`, write the spool, send
 * the message, and wait for `answered`. */
#pragma once

#include "edge/proxy.h"

typedef struct ForgeRequests ForgeRequests;

/* One request. The caller sets the two callbacks and `owner`, and zeroes the rest. */
typedef struct {
    void (*has_turn)(void *owner); /* the spool is empty, and this request may write to it */
    void (*answered)(void *owner, const json_t *answer);
    void *owner;
    GList waiting;
} ForgeRequest;

/* Starts to listen on EDGE_FD_FORGE_MONITOR. `on_token` is called with `owner` for each "token"
 * message, whether or not one was asked for. */
ForgeRequests *forge_requests_new(Proxy *proxy, void (*on_token)(void *owner, json_t *message),
                                  void *owner);

/* Asks for a read token. `rejected` says that the forge answered the last one with 401. */
void forge_requests_ask_token(ForgeRequests *queue, bool rejected);

/* Puts `request` in line for the spool. Its `has_turn` may be called before this returns. */
void forge_request_queue(ForgeRequests *queue, ForgeRequest *request);

/* Appends `bytes` to the spool. Only the request whose turn it is may call this. */
bool forge_request_spool(Span bytes, GError **error);

/* Tells the monitor to carry out the request in the spool, which must not be written afterwards.
 * Takes `message`. */
void forge_request_send(ForgeRequests *queue, json_t *message);

/* Ensures that no callback of `request` is called again, and gives up its turn. If the request has
 * been sent, the monitor carries it out all the same. */
void forge_request_cancel(ForgeRequests *queue, ForgeRequest *request);
