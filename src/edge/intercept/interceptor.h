/* An interceptor takes over a request that the network rules have allowed, before it goes to the
 * upstream server. There are two: door_call.h, and held_call.h for MCP calls and approvals. The
 * exchange (edge/exchange.h) calls an interceptor through InterceptorOps. The interceptor settles
 * the request, at once or later, by calling exchange_forward(), exchange_respond() or
 * exchange_refuse(). */
#pragma once

#include "edge/proxy.h"
#include "http/head.h"

typedef struct Interceptor Interceptor;

typedef struct {
    /* Called once, when the request's head has been allowed. */
    void (*start)(Interceptor *self);
    /* These three deliver the request body, and are called only if `takes_body` is set. While
     * `must_wait` is true, nothing is delivered; exchange_back_has_room() ends the wait. */
    bool (*must_wait)(const Interceptor *self);
    void (*data)(Interceptor *self, Span data);
    void (*end)(Interceptor *self);
    /* These two see the response to a forwarded request, and may rewrite it. They return false,
     * with the decision's refusal set, if it must not pass. If *data is changed, the new bytes must
     * stay valid until the next call. */
    bool (*response_head)(Interceptor *self, HttpHead *response);
    bool (*response_data)(Interceptor *self, Span *data);
    void (*free)(Interceptor *self);
} InterceptorOps;

/* The first member of each interceptor's own struct. */
struct Interceptor {
    const InterceptorOps *ops;
    bool takes_body; /* the request body goes to the interceptor, and not straight upstream */
};

enum {
    HELD_BYTES_MAX = 128 << 20 /* of all the bodies that are held at once */
};

/* Appends `data` to a request body that is being kept in memory. False if that would take `body`
 * over `limit` bytes, or all such bodies over HELD_BYTES_MAX. */
static inline bool interceptor_hold(Proxy *proxy, GString *body, Span data, size_t limit)
{
    if (body->len + data.len > limit || proxy->held_bytes + data.len > HELD_BYTES_MAX)
        return false;
    proxy->held_bytes += data.len;
    g_string_append_len(body, data.data, (gssize)data.len);
    return true;
}

/* Frees a body that interceptor_hold() filled, and takes it off the total. */
static inline void interceptor_release(Proxy *proxy, GString *body)
{
    proxy->held_bytes -= body->len;
    g_string_free(body, TRUE);
}
