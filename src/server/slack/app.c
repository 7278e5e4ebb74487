#include "server/slack/app.h"

#include "server/secrets/keyring.h"

enum {
    SKEW_SECONDS_MAX = 5 * 60,
    CODE_BYTES_MAX = 64,
};

static char *purpose_of(const char *team, const char *column)
{
    return g_strjoin(" ", "slack", column, team, NULL);
}

char *slack_seal(const Server *server, const char *team, const char *column, const char *text)
{
    g_autofree char *purpose = purpose_of(team, column);
    return keyring_seal(server, purpose, text);
}

char *slack_unseal(const Server *server, const json_t *row, const char *column)
{
    g_autofree char *purpose = purpose_of(json_get_string(row, "workspace"), column);
    return keyring_unseal(server, purpose, json_get_string(row, column));
}

static bool is_fresh(const char *timestamp)
{
    gint64 now_s = g_get_real_time() / G_USEC_PER_SEC;
    return g_ascii_string_to_signed(timestamp, 10, now_s - SKEW_SECONDS_MAX,
                                    now_s + SKEW_SECONDS_MAX, NULL, NULL);
}

static char *sign(const char *secret, const char *timestamp, const GString *body)
{
    g_autofree char *head = g_strconcat("v0:", timestamp, ":", NULL);
    GHmac *hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret));
    g_hmac_update(hmac, (const guchar *)head, (gssize)strlen(head));
    g_hmac_update(hmac, (const guchar *)body->str, (gssize)body->len);
    char *signature = g_strconcat("v0=", g_hmac_get_string(hmac), NULL);
    g_hmac_unref(hmac);
    return signature;
}

json_t *slack_authenticate(Call *call, GError **error)
{
    const char *timestamp = call_header(call, "X-Slack-Request-Timestamp") ?: "";
    json_t *app = db_row(
        call->db,
        "SELECT a.* FROM slack_apps a JOIN workspaces w ON w.id = a.workspace WHERE w.name = $1",
        FIELD(call->params, "team"));
    g_autofree char *secret = slack_unseal(call->server, app, "signing_secret");
    /* The body is hashed even with no app, or a large one would time which workspaces have one. */
    g_autofree char *right = sign(secret ?: "", timestamp, call->raw);
    return keyring_equal(right, call_header(call, "X-Slack-Signature")) && secret &&
                   is_fresh(timestamp)
               ? app
               : refuse(error, 401,
                        "the Slack signature is missing, wrong or more than five minutes old, or "
                        "no workspace of that name has connected Slack");
}

HttpsReply slack_call(const Server *server, const char *token, const char *method,
                      const json_t *arguments)
{
    g_autofree char *url = g_strconcat("https://slack.com/api/", method, NULL),
                    *bearer = g_strconcat("Authorization: Bearer ", token, NULL),
                    *body = json_print(arguments, false);
    const char *fields[] = {bearer, "Content-Type: application/json; charset=utf-8", NULL};
    return outbound_send(server, url, fields, body);
}

const char *slack_problem(const HttpsReply *reply)
{
    const char *code = json_get_string(reply->body, "error");
    if (reply->status == 0)
        return reply->problem;
    if (reply->status == 200 && json_is_true(json_object_get(reply->body, "ok")))
        return NULL;
    return code && strlen(code) <= CODE_BYTES_MAX && !code[strspn(code, G_CSET_a_2_z "_")]
               ? code
               : "the reply was not in the form of Slack's Web API";
}

bool slack_may_recover(const HttpsReply *reply)
{
    /* The two about an "org" last while a workspace moves into an Enterprise organisation. */
    static const char *const passing[] = {
        "fatal_error",         "internal_error",    "org_login_required",
        "rate_limited",        "ratelimited",       "request_timeout",
        "service_unavailable", "team_added_to_org", NULL};
    const char *code = json_get_string(reply->body, "error");
    return reply->status != 200 || !code || g_strv_contains(passing, code);
}

bool slack_refuses_content(const HttpsReply *reply)
{
    static const char *const codes[] = {"invalid_blocks", "msg_blocks_too_long", "msg_too_long",
                                        NULL};
    return g_strv_contains(codes, json_get_text(reply->body, "error"));
}
