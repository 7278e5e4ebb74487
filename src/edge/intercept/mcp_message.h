/* Reads messages of the Model Context Protocol (MCP) for held_call.c. It judges the JSON-RPC
 * message that a client in the sandbox posts to an MCP server. For MCP's older transport, it also
 * finds the URL that the server tells clients to post to. Input is untrusted. No I/O. */
#pragma once

#include "base/json.h"

typedef enum {
    MCP_REFUSED,
    MCP_ASK, /* the tool call needs a person's approval */
    MCP_PASS,
} McpVerdict;

typedef struct {
    json_t *message;    /* the parsed body; NULL if the body is not JSON */
    const char *method; /* this and `tool` borrow from `message`, and may be NULL */
    const char *tool;
} McpPost;

/* Judges the POST body `body`, and fills in *post. `server` is the server's JSON entry: "tools" has
 * patterns for the tools that may be called, or is absent if all may; "ask" has patterns for those
 * that need an approval. Header fields that repeat the body are not looked at. *error is set for
 * MCP_REFUSED. The caller releases post->message. */
McpVerdict mcp_judge(const json_t *server, Span body, McpPost *post, GError **error);

/* Returns the path that an "endpoint" event names, if `stream`, the start of a stream of
 * server-sent events, begins with a whole one. `origin` is the server's https://HOST[:PORT], and
 * `base` is the path of the stream itself. NULL if there is no such event, or if it leads to
 * another origin. */
char *mcp_find_endpoint(Span stream, const char *origin, const char *base);
