#include "server/secrets/logins.h"

#include "policy/agents/login.h"
#include "policy/agents/template.h"
#include "server/http/outbound.h"
#include "server/secrets/keyring.h"

#define STAND_IN "held-by-the-server"

enum {
    LOCK_MS = 2 * OUTBOUND_SECONDS * 1000,
    RETRY_US = 100 * 1000,
};

typedef struct {
    json_t *row;
    json_t *connection;
    const json_t *spec; /* the preset's "login" */
    const json_t *broker;
} Login;

static bool load(Login *login, Server *server, Db *db, const json_t *run, GError **error)
{
    json_t *rows =
        db_rows(db, "SELECT * FROM secrets WHERE workspace = $1 AND scope = 'login' AND name = $2",
                FIELD(run, "workspace"), FIELD(json_object_get(run, "request"), "connection"));
    if (!(login->row = json_array_get(rows, 0)))
        return refuse(error, 403,
                      "the run's connection (its subscription login) has been removed; add it "
                      "again, or start a run without it");
    const json_t *project =
        db_row(db, "SELECT options_json FROM projects WHERE workspace = $1 AND name = $2",
               FIELD(run, "workspace"), FIELD(run, "project"));
    if (!json_member_is(json_object_get(project, "options"), "connection",
                        json_get_string(login->row, "name")) &&
        !(json_get_string(run, "creator") &&
          json_member_is(json_object_get(login->row, "meta"), "member",
                         json_get_string(run, "creator_name"))))
        return refuse(error, 403,
                      "the run's connection (its subscription login) no longer belongs to the "
                      "run's creator or project; start a run with another");
    if (!keyring_open_entries(server, rows, error))
        return false;
    login->connection = db_keep(db, json_parse(db_bytes(login->row, "value"), NULL));
    const char *agent = json_get_string(json_object_get(run, "request"), "agent");
    if (!json_member_is(login->connection, "agent", agent))
        return refuse(error, 403,
                      "the run's connection (its subscription login) has been replaced by one for "
                      "another agent; start a new run");
    g_autoptr(Preset) preset = preset_named(server->config, agent, error);
    login->spec = preset ? login_spec(agent, db_keep(db, json_incref(preset->spec)), error) : NULL;
    login->broker = json_object_get(login->spec, "broker");
    return login->spec &&
           (login_is_exposed(login->connection) || login->broker ||
            fail(error,
                 "the agent's preset no longer says how to keep this connection's login outside "
                 "the sandbox; restore its \"broker\", or add the connection again"));
}

json_t *logins_for_run(Server *server, Db *db, const json_t *run, GError **error)
{
    Login login = {0};
    if (!load(&login, server, db, run, error))
        return NULL;
    g_auto(GStrv) paths = json_to_strv(json_object_get(login.spec, "secrets"));
    for (char **path = paths; !login_is_exposed(login.connection) && *path; path++)
        if (!json_member_is(login.broker, "access_token", *path))
            json_string_set(template_find(json_object_get(login.connection, "login"), *path),
                            STAND_IN);
    return json_incref(login.connection);
}

static json_t *post(const Server *server, const json_t *broker, const char *body)
{
    g_autofree char *url = g_strconcat("https://", json_get_string(broker, "token_host"),
                                       json_get_string(broker, "token_path"), NULL);
    g_auto(HttpsReply) reply = outbound_send(
        server, url, (const char *const[]){"Content-Type: application/json", NULL}, body);
    json_t *answer =
        json_pack("{s:I, s:s}", "status", (json_int_t)reply.status, "problem", reply.problem);
    json_object_update_missing(answer, reply.body);
    return answer;
}

/* The old refresh token is spent, so saving the new one is retried if the database fails. */
static bool save(Server *server, const Login *login, GError **error)
{
    g_autofree char *text = json_print(login->connection, false);
    for (unsigned tries = 0; tries < LOCK_MS * 1000 / RETRY_US / 2; tries++, g_usleep(RETRY_US)) {
        g_autoptr(Db) own = db_new(server->pool);
        json_object_set_new(login->row, "value", json_string(text));
        if (!keyring_seal_entry(server, own, login->row, NULL))
            continue;
        db_rows(
            own,
            "UPDATE secrets SET key = $1, wrapped = $2, sealed = $3 WHERE id = $4 AND updated = $5",
            FIELD(login->row, "key"), FIELD(login->row, "wrapped"), FIELD(login->row, "sealed"),
            FIELD(login->row, "id"), FIELD(login->row, "updated"));
        if (db_commit(own))
            return true;
    }
    return fail(error, "the subscription's login was refreshed, but its new tokens could not be "
                       "stored; log in again, and replace the connection");
}

static const char *access_token(const Login *login)
{
    return json_string_value(login_token(login->connection, login->broker, "access_token", NULL))
               ?: "";
}

static bool refresh(Login *login, Server *server, Db *db, const json_t *run, const char *held,
                    GError **error)
{
    if (!load(login, server, db, run, error))
        return false;
    if (!g_str_equal(access_token(login), held) &&
        !login_has_expired(login_expiry(login->connection, access_token(login)),
                           LOGIN_MARGIN_SECONDS))
        return true;
    g_autofree char *body = login_refresh_request(login->connection, login->broker, error);
    g_autoptr(json_t) answer = body ? post(server, login->broker, body) : NULL;
    if (!answer)
        return false;
    bool renewed = login_take_refresh(login->connection, login->broker, answer, error);
    return json_get_integer(answer, "status") == 200 &&
           save(server, login, renewed ? error : NULL) && renewed;
}

json_t *logins_renew(Server *server, Db *db, const json_t *run, const char *held, GError **error)
{
    Login login = {0};
    if (!load(&login, server, db, run, error))
        return NULL;
    if (login_is_exposed(login.connection) || json_get_string(run, "stop"))
        return refuse(error, 403,
                      "the server does not renew the subscription's login, because the run is "
                      "stopped or the login is inside its sandbox");
    DbValue id = FIELD(login.row, "id");
    while (!db_row(db,
                   "UPDATE secrets SET locked_until = now_ms() + $2 WHERE id = $1 AND locked_until "
                   "< now_ms() RETURNING id",
                   id, NUMBER(LOCK_MS))) {
        if (!db_commit(db) || server_is_stopping(server) ||
            !db_row(db, "SELECT id FROM secrets WHERE id = $1", id))
            return refuse(error, 502,
                          "the subscription's login could not be locked for renewal: it was "
                          "removed, or the server is stopping or has lost its database");
        g_usleep(RETRY_US);
    }
    bool renewed = db_commit(db) && refresh(&login, server, db, run, held, error);
    db_rows(db, "UPDATE secrets SET locked_until = 0 WHERE id = $1", id);
    db_commit(db);
    if (!renewed)
        return *error && (*error)->domain == REFUSAL
                   ? NULL
                   : refuse_as(error,
                               g_error_matches(*error, POSTERN_ERROR, ERROR_DENIED) ? 403 : 502);
    return json_pack("{s:s, s:I}", "value", access_token(&login), "expires",
                     (json_int_t)login_expiry(login.connection, access_token(&login)));
}
