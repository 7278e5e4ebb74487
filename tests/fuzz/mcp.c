#include "edge/intercept/mcp_message.h"
#include "fuzz.h"

/* No tool passes but the one that is allowed, and an endpoint is a path with no wildcard. */
void fuzz_one(Span input)
{
    g_autoptr(json_t) server = json_pack("{s:s, s:[s]}", "name", "notes", "tools", "read");
    McpPost post;
    if (mcp_judge(server, input, &post, NULL) == MCP_PASS && post.tool)
        g_assert_cmpstr(post.tool, ==, "read");
    json_decref(post.message);
    g_autofree char *path = mcp_find_endpoint(input, "https://notes.test", "/sse");
    g_assert_true(!path || (path[0] == '/' && !strpbrk(path, "*{} ")));
}
