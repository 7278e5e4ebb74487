/* The API's handlers for a run's artifacts, for the public links that share them, and for the
 * team workspace's policy on whether such links are allowed. */
#include "server/runs/artifacts.h"
#include "server/http/router.h"
#include "server/runs/submit.h"
#include "server/secrets/keyring.h"

enum {
    SHARE_MS = 7 * 24 * 60 * 60 * 1000,
    SHARES_MAX = 100, /* of one artifact */
};

static json_t *present(const json_t *row)
{
    return call_pick(row, "id run name type bytes created");
}

static json_t *list_artifacts(Call *call, GError **error)
{
    return call_page(call, present, error,
                     "SELECT * FROM artifacts WHERE run = $1 AND " ARTIFACT_IS_WHOLE,
                     FIELD(call->run, "id"));
}

static json_t *get_artifact(Call *call, GError **error)
{
    return artifacts_send(call, call->found, error);
}

static json_t *get_policy(Call *call, GError **error G_GNUC_UNUSED)
{
    return json_incref(
        json_object_get(db_row(call->db, "SELECT policy_json FROM workspaces WHERE id = $1",
                               TEXT(call->actor.team)),
                        "policy"));
}

static bool allows_shares(const json_t *policy)
{
    return json_is_true(json_object_get(policy, "share_artifacts"));
}

/* Turning sharing off deletes the links, so that turning it on again does not bring them back. */
static json_t *set_policy(Call *call, GError **error G_GNUC_UNUSED)
{
    const char *team = call->actor.team;
    submit_lock(call->db, team);
    db_rows(call->db, "UPDATE workspaces SET policy_json = $2 WHERE id = $1", TEXT(team),
            JSON(call->body));
    if (!allows_shares(call->body))
        db_rows(call->db,
                "DELETE FROM shares WHERE creator IN (SELECT id FROM members WHERE workspace = $1)",
                TEXT(team));
    return json_incref(call->body);
}

static json_t *present_share(const json_t *row)
{
    return call_pick(row, "id creator expires");
}

static json_t *list_shares(Call *call, GError **error)
{
    return call_page(call, present_share, error,
                     "SELECT id, expires, (SELECT name FROM members m WHERE m.id = s.creator) AS "
                     "creator FROM shares s WHERE artifact = $1 AND expires > now_ms()",
                     FIELD(call->found, "id"));
}

static json_t *create_share(Call *call, GError **error)
{
    Db *db = call->db;
    submit_lock(db, call->actor.team);
    if (!allows_shares(db_keep(db, get_policy(call, NULL))))
        return refuse(error, 409,
                      "the workspace does not allow links to artifacts; an owner can turn on "
                      "share_artifacts in its policy");
    if (!call->server->site.origin)
        return refuse(error, 409,
                      "the server cannot make a link, since it does not know its own address; "
                      "start it with --public-url");
    db_rows(db, "DELETE FROM shares WHERE artifact = $1 AND expires <= now_ms()",
            FIELD(call->found, "id"));
    if (json_array_size(db_rows(db, "SELECT id FROM shares WHERE artifact = $1",
                                FIELD(call->found, "id"))) >= SHARES_MAX)
        return refuse(error, 409, "the artifact has %d links, which is the limit; delete one first",
                      SHARES_MAX);
    g_autofree char *link = keyring_new_token("psa_"), *hash = keyring_hash(link);
    json_t *share = present_share(db_row(
        db, "INSERT INTO shares VALUES ($1, $2, $3, $4, now_ms() + $5) RETURNING id, expires",
        TEXT(server_new_id(call->server, db)), FIELD(call->found, "id"), TEXT(hash),
        TEXT(call->actor.member), NUMBER(SHARE_MS)));
    json_object_update_new(share, json_pack("{s:s, s:s++}", "creator", call->actor.name, "url",
                                            call->server->site.origin, "/shared/", link));
    return share;
}

static json_t *delete_share(Call *call, GError **error G_GNUC_UNUSED)
{
    db_rows(call->db, "DELETE FROM shares WHERE id = $1", FIELD(call->found, "id"));
    return json_object();
}

static json_t *get_shared(Call *call, GError **error)
{
    g_autofree char *hash = keyring_hash(json_get_string(call->params, "link"));
    const json_t *artifact =
        db_row(call->db,
               "SELECT a.*, s.id AS share FROM shares s JOIN artifacts a ON a.id = "
               "s.artifact WHERE s.hash = $1 AND s.expires > now_ms()",
               TEXT(hash));
    call_add_field(call, "Cross-Origin-Resource-Policy", "cross-origin");
    call_add_field(call, "X-Robots-Tag", "noindex");
    return artifact
               ? artifacts_send(call, artifact, error)
               : refuse(error, 404,
                        "this link has expired, was deleted or is not valid; ask for a new one");
}

const NamedHandler api_artifacts[] = {{"list_artifacts", list_artifacts},
                                      {"get_artifact", get_artifact},
                                      {"get_policy", get_policy},
                                      {"set_policy", set_policy},
                                      {"list_shares", list_shares},
                                      {"create_share", create_share},
                                      {"delete_share", delete_share},
                                      {"get_shared", get_shared},
                                      {NULL}};
