/* What a client posts to an MCP server, and where the older transport says to post. Input is
 * untrusted. No I/O. */
#pragma once

#include "base/json.h"

typedef enum {
    MCP_REFUSED,
    MCP_ASK,
    MCP_PASS,
} McpVerdict;

typedef struct {
    json_t *message;    /* NULL if it is no JSON */
    const char *method; /* these two borrow from it, and may be NULL */
    const char *tool;
} McpPost;

/* `server` has the "tools" that may be called, if not all, and those that "ask". It goes by the
 * body, not by the fields that mirror it. The caller clears post->message. */
McpVerdict mcp_judge(const json_t *server, Span body, McpPost *post, GError **error);

/* The path in the first event of an SSE stream, if that is a whole "endpoint" event for `origin`,
 * which is https://AUTHORITY. `base` is the stream's own path. */
char *mcp_find_endpoint(Span stream, const char *origin, const char *base);
