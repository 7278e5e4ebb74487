/* The API's handlers for signing in to the dashboard with GitHub: the web flow of a GitHub App
 * or an OAuth app, with PKCE. GitHub's token is used once, to ask whose it is, and is not kept. */
#include "base/log.h"
#include "policy/agents/jwt.h"
#include "policy/forge/remote.h"
#include "server/auth/session.h"
#include "server/http/outbound.h"
#include "server/http/rates.h"
#include "server/http/router.h"
#include "server/secrets/keyring.h"

#include <sodium.h>

/* Lax, since the browser comes back from another site. */
#define FLOW_COOKIE SESSION_COOKIE "-oauth"
#define FLOW_ATTRIBUTES "Path=/; Secure; HttpOnly; SameSite=Lax"
#define CALLBACK "/auth/github/callback"

enum {
    FLOW_SECONDS = 10 * 60, /* as long as GitHub's code lasts */
    NAME_BYTES_MAX = 64,
};

static Remote *find_github(const Call *call, GError **error)
{
    return call->server->client_id
               ? remote_parse("any/any", forge_host(&call->server->forge), error)
               : refuse(error, 404,
                        "signing in with GitHub is off, because this server has no "
                        "POSTERN_GITHUB_CLIENT_ID; sign in with a token");
}

/* `pairs` are names and values, and end with NULL. */
static char *encode_form(const Call *call, const char *const *pairs)
{
    GString *form = g_string_new("client_id=");
    g_string_append_uri_escaped(form, call->server->client_id, NULL, FALSE);
    g_string_append_uri_escaped(g_string_append(form, "&redirect_uri="), call->server->site.origin,
                                NULL, FALSE);
    g_string_append_uri_escaped(form, CALLBACK, NULL, FALSE);
    for (; *pairs; pairs += 2) {
        g_string_append_printf(form, "&%s=", pairs[0]);
        g_string_append_uri_escaped(form, pairs[1], NULL, FALSE);
    }
    return g_string_free(form, FALSE);
}

/* RFC 7636 section 4.2 */
static char *challenge_of(const char *verifier)
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const unsigned char *)verifier, strlen(verifier));
    return jwt_base64((Span){(char *)digest, sizeof digest});
}

/* The cookie is "VERIFIER.WORKSPACE", and the state is a MAC of it. */
static char *state_of(const Call *call, const char *cookie)
{
    return keyring_mac(call->server, "oauth", span_of(cookie));
}

static json_t *begin_oauth(Call *call, GError **error)
{
    g_autoptr(Remote) github = find_github(call, error);
    if (!github)
        return NULL;
    g_autofree char *verifier = keyring_new_token(""), *challenge = challenge_of(verifier),
                    *team = g_strndup(call_query(call, "workspace") ?: "", NAME_BYTES_MAX);
    g_autofree char *lower = g_ascii_strdown(team, -1);
    g_autofree char *cookie =
        g_strconcat(verifier, ".", g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS "._-", '!'), NULL);
    g_autofree char *state = state_of(call, cookie);
    g_autofree char *query =
        encode_form(call, (const char *const[]){"state", state, "code_challenge", challenge,
                                                "code_challenge_method", "S256", "allow_signup",
                                                "false", NULL});
    call_add_field(call, "Set-Cookie", FLOW_COOKIE "=%s; Max-Age=%d; " FLOW_ATTRIBUTES, cookie,
                   FLOW_SECONDS);
    call_add_field(call, "Location", "https://%s/login/oauth/authorize?%s", github->authority,
                   query);
    return json_object();
}

/* The user learns only that signing in failed, so the reason is logged for the operator. */
static void note_failure(const char *step, const char *why)
{
    g_autofree char *start = g_strndup(why, NAME_BYTES_MAX);
    log_event("oauth_failed", "{s:s, s:o}", "step", step, "why", json_text(start));
}

/* Why a request failed. `member` is the member of GitHub's reply that has the reason. */
static const char *why_not(const HttpsReply *reply, const char *member)
{
    return !reply->status ? reply->problem
                            : json_get_string(reply->body, member) ?: "an unexpected reply";
}

/* Exchanges the code for a token, and returns the id of its GitHub account, or 0. */
static json_int_t ask_github(const Call *call, const Remote *github, const char *verifier)
{
    const Server *server = call->server;
    g_autofree char *url = g_strconcat("https://", github->authority, "/login/oauth/access_token",
                                       NULL),
                    *form = encode_form(
                        call, (const char *const[]){"client_secret", server->client_secret, "code",
                                                    call_query(call, "code"), "code_verifier",
                                                    verifier, NULL});
    g_auto(HttpsReply) grant =
        outbound_send(server, url, (const char *const[]){"Accept: application/json", NULL}, form);
    const char *token = json_get_string(grant.body, "access_token");
    if (grant.status != 200 || !token || strpbrk(token, "\r\n")) {
        note_failure("token", why_not(&grant, "error"));
        return 0;
    }
    g_autofree char *user_url = g_strconcat(github->rest_url, "/user", NULL),
                    *bearer = g_strconcat("Authorization: Bearer ", token, NULL);
    g_auto(HttpsReply) user = outbound_send(
        server, user_url,
        (const char *const[]){bearer, "Accept: application/vnd.github+json", NULL}, NULL);
    json_int_t account = user.status == 200 ? json_get_integer(user.body, "id") : 0;
    if (!account)
        note_failure("user", why_not(&user, "message"));
    return account;
}

/* Begins a session, and returns NULL; or returns the word for the problem that the sign-in page
 * shows. Any team workspace can list any GitHub account, so a user who is listed in several must
 * say which one they mean. */
static const char *admit(Call *call, const Remote *github)
{
    const char *cookie = call_cookie(call, FLOW_COOKIE) ?: "";
    g_autofree char *state = state_of(call, cookie);
    g_auto(GStrv) parts = g_strsplit(cookie, ".", 2);
    if (g_strv_length(parts) != 2 || !keyring_equal(state, call_query(call, "state")))
        return "expired";
    if (g_strcmp0(call_query(call, "error"), "access_denied") == 0)
        return "denied";
    if (!rates_allow_sign_in(call))
        return "busy";
    if (!call_query(call, "code")) {
        note_failure("authorize", call_query(call, "error") ?: "no code");
        return "github";
    }
    json_int_t account = ask_github(call, github, parts[0]);
    if (!account)
        return "github";
    const json_t *members =
        db_rows(call->db,
                "SELECT m.workspace, m.id FROM members m JOIN workspaces w ON w.id = m.workspace "
                "WHERE m.github_id = $1 AND (w.name = $2 OR $2 = '') LIMIT 2",
                NUMBER(account), TEXT(parts[1]));
    if (json_array_size(members) != 1)
        return json_array_size(members) ? "several" : "stranger";
    g_auto(Actor) actor = {0};
    actor_of_github(&actor, call->db, json_get_string(json_array_get(members, 0), "workspace"),
                    db_keep(call->db, json_pack("{s:I}", "id", account)));
    if (!actor.member)
        return "stranger";
    session_begin(call, actor.member, NULL);
    actor_audit(call->server, call->db, &actor, "sign_in", 200,
                json_pack("{s:I}", "github_id", account));
    return NULL;
}

static json_t *finish_oauth(Call *call, GError **error)
{
    g_autoptr(Remote) github = find_github(call, error);
    if (!github)
        return NULL;
    const char *problem = admit(call, github);
    call_add_field(call, "Set-Cookie", FLOW_COOKIE "=; Max-Age=0; " FLOW_ATTRIBUTES);
    call_add_field(call, "Location", "/#/%s%s", problem ? "sign-in?problem=" : "", problem ?: "");
    return json_object();
}

const NamedHandler api_oauth[] = {
    {"begin_oauth", begin_oauth}, {"finish_oauth", finish_oauth}, {NULL}};
