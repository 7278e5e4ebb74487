/* The API's routes that describe the signed-in user, who is always the owner of the state
 * directory, and the API itself. */
#include "dashboard/local.h"

static json_t *me(Call *call G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return json_pack("{s:s, s:o, s:s, s:[s, s, s, s, s]}", "workspace", "local", "member",
                     json_text(g_get_user_name()), "role", "owner", "actions", "run:read",
                     "run:write", "run:publish", "run:manage", "approval:write");
}

static json_t *describe(Call *call, GError **error G_GNUC_UNUSED)
{
    return json_deep_copy(call->server->router->document);
}

const NamedHandler local_self[] = {{"me", me}, {"describe", describe}, {NULL}};
