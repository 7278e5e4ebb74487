/* What stands between an allowed request and its upstream: the door, or a hold for an approval or
 * for MCP. It ends its part by exchange_forward(), exchange_respond() or exchange_refuse(). */
#pragma once

#include "edge/proxy.h"
#include "http/head.h"

typedef struct Interceptor Interceptor;

typedef struct {
    void (*start)(Interceptor *self);
    /* These three are called only if it `takes_body`. */
    bool (*must_wait)(const Interceptor *self);
    void (*data)(Interceptor *self, Span data);
    void (*end)(Interceptor *self);
    /* The response, which these may rewrite. False, with the decision's refusal set, if it must not
     * pass. What *data then points to is valid until the next call. */
    bool (*response_head)(Interceptor *self, HttpHead *response);
    bool (*response_data)(Interceptor *self, Span *data);
    void (*free)(Interceptor *self);
} InterceptorOps;

struct Interceptor {
    const InterceptorOps *ops;
    bool takes_body;
};

enum {
    HELD_BYTES_MAX = 128 << 20 /* of all the bodies that are held at once */
};

/* Appends to a body that is held. False if it would then be over `limit`, or all together over
 * theirs. */
static inline bool interceptor_hold(Proxy *proxy, GString *body, Span data, size_t limit)
{
    if (body->len + data.len > limit || proxy->held_bytes + data.len > HELD_BYTES_MAX)
        return false;
    proxy->held_bytes += data.len;
    g_string_append_len(body, data.data, (gssize)data.len);
    return true;
}

static inline void interceptor_release(Proxy *proxy, GString *body)
{
    proxy->held_bytes -= body->len;
    g_string_free(body, TRUE);
}
