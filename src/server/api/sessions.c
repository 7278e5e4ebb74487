/* The API's handlers for signing in to the dashboard with a token, and for signing out. */
#include "server/auth/session.h"
#include "server/http/router.h"

static json_t *describe_site(Call *call, GError **error G_GNUC_UNUSED)
{
    const Server *server = call->server;
    g_auto(Actor) visitor = {0};
    bool is_signed_in = actor_of_token(&visitor, call->db, call->bearer_hash);
    return json_pack("{s:b, s:b, s:b, s:b, s:s}", "signed_in", is_signed_in, "github",
                     server->client_id != NULL, "previews", server->site.preview_suffix != NULL,
                     "local", server->is_local, "version", POSTERN_VERSION);
}

static json_t *sign_in(Call *call, GError **error)
{
    const json_t *row = call->actor.row;
    if (json_get_integer(row, "is_session") || json_get_string(row, "origin"))
        return refuse(error, 403,
                      "sign in with a member's own API token; a browser session or an "
                      "integration's token cannot be used");
    if (!session_check_origin(call, error))
        return NULL;
    session_begin(call, call->actor.member, row);
    return json_object();
}

static json_t *sign_out(Call *call, GError **error G_GNUC_UNUSED)
{
    session_end(call);
    return json_object();
}

const NamedHandler api_sessions[] = {
    {"describe_site", describe_site}, {"sign_in", sign_in}, {"sign_out", sign_out}, {NULL}};
