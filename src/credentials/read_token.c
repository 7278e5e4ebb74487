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

bool lease_is_stale(const Lease *lease)
{
    return now() >= lease->stale;
}

void lease_end(Lease *lease, const char *problem)
{
    json_decref(lease->retired);
    lease->retired = g_steal_pointer(&lease->grant);
    g_free(lease->problem);
    lease->problem = g_strdup(problem);
    lease->stale = now() + RETRY_SECONDS;
}

void lease_renew(Lease *lease, const Forge *forge, const GPtrArray *remotes)
{
    g_autoptr(GError) error = NULL;
    json_t *grant =
        forge_ask(forge, "token",
                  json_pack("{s:o}", "repositories", access_remotes_to_json(remotes)), &error);
    lease_end(lease, grant ? NULL : error->message);
    lease->grant = grant;
    const json_t *expires = json_object_get(grant, "expires");
    gint64 life = expires ? json_integer_value(expires) - now() : PERSONAL_SECONDS;
    if (grant)
        lease->stale = now() + MAX(MAX(life - MARGIN_SECONDS, life / 2), 1);
}

bool lease_revoke_retired(Lease *lease, const Forge *forge, GError **error)
{
    g_autoptr(json_t) grant = g_steal_pointer(&lease->retired);
    if (g_strcmp0(json_get_string(grant, "kind"), "app") != 0)
        return true;
    /* The end of the run must not interrupt this. */
    g_autoptr(json_t) done = forge_ask(
        &(Forge){forge->settings, forge->scratch_dir}, "revoke",
        json_pack("{s:O, s:O}", "repository", json_array_get(json_object_get(grant, "covered"), 0),
                  "token", json_object_get(grant, "value")),
        error);
    return done || fail_prefix(error, "the run's token, which ends within the hour, could not be "
                                      "revoked: ");
}

json_t *lease_message(const Lease *lease, const GPtrArray *remotes)
{
    g_autofree char *problem = g_strndup(lease->problem, 1000);
    return json_pack("{s:s, s:O*, s:o*, s:I, s:O*, s:o}", "type", "token", "value",
                     json_object_get(lease->grant, "value"), "problem",
                     problem ? json_text(problem) : NULL, "stale", (json_int_t)lease->stale,
                     "covered", json_object_get(lease->grant, "covered"), "repositories",
                     access_remotes_to_json(remotes));
}

void lease_clear(Lease *lease)
{
    json_decref(lease->grant);
    json_decref(lease->retired);
    g_free(lease->problem);
}
