/* The API's handlers for previews: which ports of a thread are exposed, and how a client gets a
 * pass (pass.h) for one. */
#include "server/preview/gateway.h"
#include "server/preview/pass.h"
#include "server/preview/tunnel.h"
#include "server/runs/queue.h"
#include "server/secrets/keyring.h"

enum {
    PREVIEWS_MAX = 16, /* of one thread */
    LABEL_BYTES = 32,
};

static bool check_offered(const Call *call, GError **error)
{
    return call->server->site.preview_suffix ||
           refuse(error, 409, "previews are off on this server; start it with --preview-url");
}

static json_t *present(const json_t *row)
{
    return call_pick(row, "id run port");
}

static json_t *add_url(const Call *call, json_t *preview)
{
    g_autofree char *origin =
        site_preview_origin(&call->server->site, json_get_string(preview, "id"));
    json_object_set_new(preview, "url", json_sprintf("%s/", origin));
    return preview;
}

static json_t *list_previews(Call *call, GError **error)
{
    json_t *page =
        call_page(call, present, error, "SELECT * FROM previews WHERE run = $1 AND $2 = 1",
                  FIELD(call->run, "id"), NUMBER(check_offered(call, NULL)));
    for (size_t i = 0; i < json_array_size(json_object_get(page, "items")); i++)
        add_url(call, json_array_get(json_object_get(page, "items"), i));
    return page;
}

/* Each new preview has a new origin, so it inherits no cookies and no browser storage. */
static json_t *create_preview(Call *call, GError **error)
{
    const json_t *run = queue_lock(call->db, json_get_string(call->run, "id"));
    if (!check_offered(call, error))
        return NULL;
    if (!run || json_object_get(run, "ended"))
        return refuse(error, 409, "the thread has been stopped; start a new one");
    g_autofree char *random = keyring_new_token(""), *label = g_strndup(random, LABEL_BYTES);
    const json_t *row = db_row(call->db,
                               "INSERT INTO previews VALUES ($1, $2, $3, now_ms()) ON CONFLICT "
                               "(run, port) DO UPDATE SET used = now_ms() RETURNING *",
                               TEXT(label), FIELD(run, "id"), FIELD(call->body, "port"));
    if (json_array_size(db_rows(call->db, "SELECT id FROM previews WHERE run = $1",
                                FIELD(run, "id"))) > PREVIEWS_MAX)
        return refuse(error, 409,
                      "the thread has %d previews, which is the limit; delete one first",
                      PREVIEWS_MAX);
    return add_url(call, present(row));
}

static json_t *delete_preview(Call *call, GError **error G_GNUC_UNUSED)
{
    db_rows(call->db, "DELETE FROM previews WHERE id = $1", FIELD(call->found, "id"));
    return json_object();
}

static json_t *enter_preview(Call *call, GError **error)
{
    const char *preview = json_get_string(call->found, "id"),
               *path = json_get_string(call->body, "path") ?: "/";
    bool is_browser = json_get_integer(call->actor.row, "is_session");
    if (!check_offered(call, error))
        return NULL;
    if (!is_browser && !json_get_string(call->actor.row, "origin"))
        return refuse(
            error, 409,
            "this token cannot get a credential for a preview, because it was made with no origin; "
            "use a token from `token new --origin URL`, or open the preview's url in a browser");
    const json_t *pass = pass_make(call->db, is_browser ? PASS_TICKET : PASS_GATEWAY, preview,
                                   call->actor.token, path);
    const char *secret = json_get_text(pass, "secret");
    g_autofree char *origin = site_preview_origin(&call->server->site, preview);
    return json_pack("{s:s++, s:s*, s:I}", "url", origin,
                     is_browser ? GATEWAY_ENTRY "?ticket=" : path, is_browser ? secret : "",
                     "credential", is_browser ? NULL : secret, "expires",
                     json_get_integer(pass, "expires"));
}

const NamedHandler api_previews[] = {
    {"list_previews", list_previews},        {"create_preview", create_preview},
    {"delete_preview", delete_preview},      {"enter_preview", enter_preview},
    {"open_conduit", preview_tunnel_accept}, {NULL}};
