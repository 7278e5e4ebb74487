#include "server/auth/session.h"

#include "server/auth/accounts.h"
#include "server/secrets/keyring.h"

#define ATTRIBUTES "Path=/; Secure; HttpOnly; SameSite=Strict"

enum {
    SESSION_SECONDS = 7 * 24 * 60 * 60,
    SESSIONS_MAX = 20, /* for one member; a new session replaces the oldest */
};

char *session_hash(const Call *call)
{
    const char *cookie = call_cookie(call, SESSION_COOKIE);
    return cookie ? keyring_mac(call->server, "session", span_of(cookie)) : NULL;
}

/* SameSite is not enough, since a preview may be on the same site. An Origin that matches the
 * Host header is accepted too, for a server that is reached by another name, since the cookie
 * then belongs to that name alone. */
bool session_check_origin(const Call *call, GError **error)
{
    const char *origin = call_header(call, "Origin"), *from = call_header(call, "Sec-Fetch-Site");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    bool is_own = origin ? g_strcmp0(origin, call->server->site.origin) == 0 ||
                               (authority && g_strcmp0(authority + strlen("://"),
                                                       call_header(call, "Host")) == 0)
                         : g_str_equal(call->route->method, "GET");
    return (is_own && (!from || g_str_equal(from, "same-origin") || g_str_equal(from, "none"))) ||
           refuse(error, 403,
                  "a browser session works only from the dashboard's own pages; if the server is "
                  "behind a proxy, start it with --public-url");
}

void session_begin(Call *call, const char *member, const json_t *parent)
{
    Db *db = call->db;
    json_int_t now = json_get_integer(db_row(db, "SELECT now_ms() AS now"), "now"),
               expires = MIN(now + SESSION_SECONDS * 1000LL,
                             json_get_integer(parent, "expires") ?: G_MAXINT64);
    const json_t *row =
        accounts_create_token(call->server, db, member, "browser",
                              json_object_get(parent, "token") ?: accounts_all_grants(db), expires);
    const char *cookie = json_get_text(row, "token");
    g_autofree char *hash = keyring_mac(call->server, "session", span_of(cookie));
    db_rows(db,
            "UPDATE tokens SET hash = $2, is_session = 1, parent = $3, maker = $4 WHERE id = $1",
            FIELD(row, "id"), TEXT(hash), FIELD(parent, "token_id"), FIELD(parent, "maker"));
    db_rows(db,
            "DELETE FROM tokens WHERE member = $1 AND is_session = 1 AND id NOT IN (SELECT id FROM "
            "tokens WHERE member = $1 AND is_session = 1 ORDER BY id DESC LIMIT $2)",
            TEXT(member), NUMBER(SESSIONS_MAX));
    call_add_field(call, "Set-Cookie", SESSION_COOKIE "=%s; Max-Age=%lld; " ATTRIBUTES, cookie,
                   (expires - now) / 1000);
}

void session_end(Call *call)
{
    db_rows(call->db, "DELETE FROM tokens WHERE id = $1 AND is_session = 1",
            TEXT(call->actor.token));
    call_add_field(call, "Set-Cookie", SESSION_COOKIE "=; Max-Age=0; " ATTRIBUTES);
}

void session_end_if_account_changes(Db *db, const char *member, json_int_t account)
{
    db_rows(db,
            "DELETE FROM tokens WHERE is_session = 1 AND parent IS NULL AND member IN (SELECT id "
            "FROM members WHERE id = $1 AND github_id <> $2)",
            TEXT(member), NUMBER(account));
}
