#include "credentials/read_token.h"

#include "policy/forge/access.h"

enum {
    MARGIN_SECONDS = 5 * 60,
    PERSONAL_SECONDS = 60 * 60, /* then `gh auth token` is asked again */
    RETRY_SECONDS = 5,
};

static gint64 now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

bool read_token_is_stale(const ReadToken *token)
{
    return now() >= token->stale;
}

void read_token_end(ReadToken *token, const char *problem)
{
    json_decref(token->retired);
    token->retired = g_steal_pointer(&token->grant);
    g_free(token->problem);
    token->problem = g_strdup(problem);
    token->stale = now() + RETRY_SECONDS;
}

void read_token_renew(ReadToken *token, const Forge *forge, const GPtrArray *remotes)
{
    g_autoptr(GError) error = NULL;
    json_t *grant =
        forge_ask(forge, "token",
                  json_pack("{s:o}", "repositories", access_remotes_to_json(remotes)), &error);
    read_token_end(token, grant ? NULL : error->message);
    token->grant = grant;
    const json_t *expires = json_object_get(grant, "expires");
    gint64 life = expires ? json_integer_value(expires) - now() : PERSONAL_SECONDS;
    if (grant)
        token->stale = now() + MAX(MAX(life - MARGIN_SECONDS, life / 2), 1);
}

bool read_token_revoke_retired(ReadToken *token, const Forge *forge, GError **error)
{
    g_autoptr(json_t) grant = g_steal_pointer(&token->retired);
    if (g_strcmp0(json_get_string(grant, "kind"), "app") != 0)
        return true;
    /* This Forge has no `stop_fd`, so that the end of the run does not interrupt the revocation. */
    g_autoptr(json_t) done = forge_ask(
        &(Forge){forge->settings, forge->scratch_dir}, "revoke",
        json_pack("{s:O, s:O}", "repository", json_array_get(json_object_get(grant, "covered"), 0),
                  "token", json_object_get(grant, "value")),
        error);
    return done ||
           fail_prefix(
               error,
               "the run's GitHub token, which expires within an hour, could not be revoked: ");
}

json_t *read_token_message(const ReadToken *token, const GPtrArray *remotes)
{
    g_autofree char *problem = g_strndup(token->problem, 1000);
    return json_pack("{s:s, s:O*, s:o*, s:I, s:O*, s:o}", "type", "token", "value",
                     json_object_get(token->grant, "value"), "problem",
                     problem ? json_text(problem) : NULL, "stale", (json_int_t)token->stale,
                     "covered", json_object_get(token->grant, "covered"), "repositories",
                     access_remotes_to_json(remotes));
}

void read_token_clear(ReadToken *token)
{
    json_decref(token->grant);
    json_decref(token->retired);
    g_free(token->problem);
}
