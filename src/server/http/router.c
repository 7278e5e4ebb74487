#include "server/http/router.h"

#include "server/auth/guard.h"
#include "server/http/schema.h"
#include "server/secrets/keyring.h"

enum {
    KEY_BYTES_MAX = 200,
    TRIES = 3,
};

static bool fits(char **pattern, char **segments)
{
    for (; *pattern && *segments; pattern++, segments++)
        if (**pattern == '{' ? !**segments : !g_str_equal(*pattern, *segments))
            return false;
    return !*pattern && !*segments;
}

bool router_match(Call *call, const char *method, const char *path, GError **error)
{
    const GArray *routes = call->server->router->routes;
    g_auto(GStrv) segments = g_strsplit(g_utf8_validate(path, -1, NULL) ? path : "", "/", -1);
    bool has_path = false;
    for (guint i = 0; !call->route && i < routes->len; i++) {
        const Route *route = &g_array_index(routes, Route, i);
        if (fits(route->segments, segments) && (has_path = true) &&
            g_str_equal(route->method, method))
            call->route = route;
    }
    if (!call->route)
        return has_path
                   ? refuse(error, 405,
                            "this path does not accept this HTTP method; see /api/v1/openapi.json")
                   : refuse(error, 404, "there is no such path; see /api/v1/openapi.json");
    for (size_t i = 0; segments[i]; i++) {
        const char *pattern = call->route->segments[i];
        g_autofree char *name =
            *pattern == '{' ? g_strndup(pattern + 1, strlen(pattern) - 2) : NULL;
        if (name)
            json_object_set_new(call->params, name, json_string(segments[i]));
    }
    return true;
}

static bool check_body(const Call *call, GError **error)
{
    const json_t *components = json_object_get(call->server->router->document, "components");
    return !call->route->schema || schema_check(json_object_get(components, "schemas"),
                                                call->route->schema, call->body, error);
}

/* The parser's own message would quote the body, which may be a secret. */
static bool read_body(Call *call, GError **error)
{
    if (!call->route->schema)
        return true;
    call->body = db_keep(call->db, call->raw->len > 0 ? json_parse(span_of_string(call->raw), NULL)
                                                      : json_object());
    return call->body ? check_body(call, error)
                      : fail(error, "the request's body must be JSON in UTF-8, with no duplicate "
                                    "key and no NUL character");
}

/* Whether the call is a change by a member, which belongs in the audit log. A worker's polls and
 * a run's reads do not. */
static bool is_change(const Call *call)
{
    return call->actor.token && !g_str_equal(call->route->method, "GET") &&
           !g_str_equal(call->route->action, "worker:run");
}

static void audit(Call *call, int status, const json_t *reply)
{
    json_t *detail = json_copy(call->params);
    g_auto(GStrv) kept = json_to_strv(json_object_get(call->route->operation, "x-audit"));
    for (char **name = kept; *name; name++)
        json_object_set(detail, *name, json_object_get(call->body, *name));
    const json_t *path_objects[] = {call->run, call->found, reply};
    for (size_t i = 0; i < G_N_ELEMENTS(path_objects); i++)
        json_object_update_new(detail,
                               call_pick(path_objects[i], "id name scope repository channel"));
    if (g_str_has_suffix(call->route->name, "_repository") ||
        json_object_get(call->params, "owner"))
        json_object_set(detail, "repository", json_object_get(detail, "name"));
    actor_audit(call->server, call->db, &call->actor, call->route->name, status, detail);
}

static char *digest_of(const Call *call)
{
    g_autofree char *params = json_print(call->params, false);
    g_autofree char *purpose = g_strconcat(call->route->name, params, NULL);
    return keyring_mac(call->server, purpose, span_of_string(call->raw));
}

/* Returns the stored reply for an Idempotency-Key, or NULL with no error if the key is new. */
static json_t *replay(Call *call, const char *key, GError **error)
{
    const json_t *row = db_row(call->db, "SELECT * FROM idempotency WHERE token = $1 AND key = $2",
                               TEXT(call->actor.token), TEXT(key));
    if (!row)
        return NULL;
    g_autofree char *digest = digest_of(call);
    if (!json_member_is(row, "digest", digest))
        return refuse(error, 422,
                      "this Idempotency-Key was used for a different request; use a new key");
    call->status = (int)json_get_integer(row, "status");
    return json_incref(json_object_get(row, "reply"));
}

/* Stores the reply for an Idempotency-Key, leaving out any new token in it. Returns false if
 * another request with that key got there first. */
static bool remember(Call *call, const char *key, json_t *reply)
{
    g_autofree char *digest = digest_of(call);
    json_t *kept = db_keep(call->db, json_copy(reply));
    json_object_del(kept, "token");
    return db_row(call->db,
                  "INSERT INTO idempotency VALUES ($1, $2, $3, $4, $5, now_ms()) ON CONFLICT DO "
                  "NOTHING RETURNING key",
                  TEXT(call->actor.token), TEXT(key), TEXT(digest), NUMBER(call->status),
                  JSON(kept));
}

/* Whether the route accepts an Idempotency-Key. A route whose whole reply is a secret does not,
 * so that the secret is never stored. */
static bool takes_key(const Route *route)
{
    const json_t *parameters = json_object_get(route->operation, "parameters");
    for (size_t i = 0; i < json_array_size(parameters); i++)
        if (json_member_is(json_array_get(parameters, i), "$ref",
                           "#/components/parameters/idempotency"))
            return true;
    return false;
}

static json_t *perform(Call *call, GError **error)
{
    call->status = call->route->status;
    call->body = call->run = call->found = NULL;
    g_ptr_array_set_size(call->fields, 0);
    const char *key = takes_key(call->route) ? call_header(call, "Idempotency-Key") : NULL;
    if (key && strlen(key) > KEY_BYTES_MAX)
        return refuse(error, 400, "the Idempotency-Key is too long; the limit is %d bytes",
                      KEY_BYTES_MAX);
    if (!guard_authorize(call, error) || !read_body(call, error))
        return NULL;
    g_autoptr(json_t) reply = key ? replay(call, key, error) : NULL;
    if (reply || *error)
        return g_steal_pointer(&reply);
    reply = call->route->handler(call, error);
    if (key && !(reply && remember(call, key, reply))) {
        db_rollback(call->db);
        json_t *earlier = replay(call, key, *error ? NULL : error);
        if (earlier)
            g_clear_error(error);
        return earlier;
    }
    if (reply && is_change(call))
        audit(call, call->status, reply);
    return g_steal_pointer(&reply);
}

json_t *router_serve(Call *call, GError **error)
{
    for (unsigned tries = 1;; tries++) {
        g_autoptr(json_t) reply = perform(call, error);
        if (!reply)
            db_rollback(call->db);
        if (call->actor.token && g_error_matches(*error, REFUSAL, 403))
            audit(call, 403, NULL);
        if (db_commit(call->db))
            return g_steal_pointer(&reply);
        g_clear_error(error);
        if (!g_error_matches(db_failure(call->db), DB_ERROR, DB_ERROR_DEADLOCK) || tries == TRIES)
            return NULL;
        db_reset(call->db);
    }
}

json_t *router_act(Server *server, Db *db, const Actor *actor, const char *name, json_t *params,
                   json_t *body, GError **error)
{
    const Route *route = &g_array_index(server->router->routes, Route, 0);
    while (!g_str_equal(route->name, name))
        route++;
    Call call = {server,
                 NULL,
                 route,
                 db,
                 *actor,
                 .params = db_keep(db, params ?: json_object()),
                 .body = db_keep(db, body ?: json_object())};
    json_t *reply = guard_authorize(&call, error) && check_body(&call, error)
                        ? route->handler(&call, error)
                        : NULL;
    if (reply && !g_str_equal(route->method, "GET"))
        audit(&call, route->status, reply);
    return reply;
}
