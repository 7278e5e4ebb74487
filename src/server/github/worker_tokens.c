#include "server/github/worker_tokens.h"

#include "base/log.h"
#include "forge/github/api.h"
#include "policy/config/profile.h"
#include "server/http/call.h"
#include "server/runs/queue.h"
#include "server/secrets/keyring.h"
#include "state/state.h"

enum {
    TOKENS_MAX = 32, /* that one run has at once */
    RETRY_MS = 5000,
};

static bool pushes_by_itself(const json_t *request)
{
    g_autoptr(json_t) profile =
        profile_find(json_get_string(request, "profile") ?: PROFILE_DEFAULT, NULL);
    return json_is_true(json_object_get(request, "push")) ||
           json_is_true(json_object_get(profile, "push"));
}

/* Whether the run needs a token for `purpose`. A token for publishing is given only once the
 * change set is stored, so that no later attempt can publish a different one. */
static bool is_wanted(const json_t *run, const char *purpose)
{
    const json_t *request = json_object_get(run, "request"),
                 *wanted = json_object_get(request, "publish");
    bool publishes = wanted && json_get_integer(run, "checkpoint") > 0;
    if (g_str_equal(purpose, "read") || pushes_by_itself(request))
        return true;
    if (g_str_equal(purpose, "pulls"))
        return run_kind_of(run) == KIND_REVIEW ||
               (publishes && !json_is_false(json_object_get(wanted, "pull_request")));
    return publishes && g_str_equal(purpose, "push");
}

static bool check(Db *db, const json_t *run, const char *repository, const char *purpose,
                  GError **error)
{
    const json_t *now = db_row(
        db,
        "SELECT (SELECT count(*) FROM loans WHERE run = $1 AND due IS NULL) AS loans FROM runs "
        "WHERE id = $1 AND lease = $2 AND lease_until > now_ms() AND stop IS NULL AND revoked = 0",
        FIELD(run, "id"), FIELD(run, "lease"));
    if (!now)
        return refuse(error, 403,
                      "the run gets no GitHub token, because it is stopped, its credential was "
                      "revoked, or its worker's lease has expired");
    if (!span_is_caseless(span_of(repository), json_get_text(run, "repository")) ||
        !is_wanted(run, purpose))
        return refuse(error, 403,
                      "the run gets no GitHub token for this repository and purpose, since its "
                      "request does not need one");
    return json_get_integer(now, "loans") < TOKENS_MAX ||
           refuse(error, 403,
                  "the run holds too many GitHub tokens at once, and gets no more until its worker "
                  "returns some");
}

static json_t *create_token(Server *server, const json_t *run, const char *purpose, GError **error)
{
    g_mutex_lock(&server->lock);
    json_t *request =
        json_pack("{s:O, s:s, s:s*}", "repository", json_object_get(run, "repository"), "purpose",
                  purpose, "login", server->app_login);
    g_mutex_unlock(&server->lock);
    json_t *grant = forge_ask(&server->forge, "lend", request, error);
    g_mutex_lock(&server->lock);
    server->app_login = server->app_login ?: g_strdup(json_get_string(grant, "login"));
    g_mutex_unlock(&server->lock);
    return grant ?: refuse_as(error, 502);
}

json_t *worker_tokens_issue(Server *server, Db *db, const json_t *run, const char *repository,
                            const char *purpose, GError **error)
{
    bool writes = !g_str_equal(purpose, "read");
    if (!check(db, run, repository, purpose, error))
        return NULL;
    if (!json_get_string(run, "installation"))
        return writes ? refuse(error, 403,
                               "the server has no GitHub App for this repository; install the App "
                               "there, and add the repository again")
                      : json_pack("{s:b}", "no_credential", true);
    g_autoptr(json_t) grant = create_token(server, run, purpose, error);
    if (!grant)
        return NULL;
    g_autofree char *installation =
        g_strdup_printf("%lld", json_get_integer(grant, "installation"));
    queue_lock(db, json_get_string(run, "id"));
    bool is_allowed = check(db, run, repository, purpose, error) &&
                      (json_member_is(run, "installation", installation) ||
                       refuse(error, 403,
                              "the repository has moved to another installation of the GitHub App; "
                              "add it again with `repo add`"));
    g_autofree char *hash = keyring_hash(json_get_string(grant, "value"));
    g_autofree char *sealed = keyring_seal(server, "loan", json_get_string(grant, "value"));
    db_rows(db, "INSERT INTO loans VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, 1))",
            TEXT(server_new_id(server, db)), FIELD(run, "id"), FIELD(run, "repository"),
            NUMBER(writes), TEXT(hash), TEXT(sealed),
            NUMBER(json_get_integer(grant, "expires") * 1000), NUMBER(is_allowed));
    if (is_allowed && writes) {
        db_rows(db, "UPDATE runs SET wrote = 1 WHERE id = $1 AND kind <> 'review'",
                FIELD(run, "id"));
        g_auto(Actor) actor = {0};
        actor_of_run(&actor, db, run);
        actor_audit(server, db, &actor, "lend_token", 200,
                    json_pack("{s:O, s:O*, s:O, s:s}", "run", json_object_get(run, "id"), "channel",
                              json_object_get(run, "channel"), "repository",
                              json_object_get(run, "repository"), "purpose", purpose));
    }
    if (!is_allowed)
        db_notify(db, TOPIC_REVOCATIONS);
    return db_commit(db) && is_allowed
               ? call_pick(grant,
                           "kind value login expires covered left_out permissions unavailable")
               : NULL;
}

void worker_tokens_release(Db *db, const json_t *run, const char *token)
{
    g_autofree char *hash = keyring_hash(token);
    db_rows(db, "UPDATE loans SET due = 0 WHERE run = $1 AND hash = $2 AND due IS NULL",
            FIELD(run, "id"), TEXT(hash));
    db_notify(db, TOPIC_REVOCATIONS);
}

#define NEXT_DUE "SELECT id FROM loans WHERE due <= now_ms() ORDER BY writes DESC, id LIMIT 1"

bool worker_tokens_revoke_next(Server *server, Db *db, const NetSettings *net)
{
    const json_t *row = db_row(db, NEXT_DUE)
                            ? db_row(db,
                                     "UPDATE loans SET due = now_ms() + $1 WHERE id = (" NEXT_DUE
                                     " FOR UPDATE SKIP LOCKED) RETURNING *, now_ms() AS now",
                                     NUMBER(RETRY_MS))
                            : NULL;
    if (!db_commit(db) || !row)
        return false;
    g_autoptr(GError) error = NULL;
    g_autofree char *token = keyring_unseal(server, "loan", json_get_string(row, "sealed"));
    g_autoptr(Remote) remote = net_settings_remote(net, row, &error);
    Api api = {net, remote, token};
    g_autofree char *recent_id =
        state_id_at(g_get_real_time() - API_TOKEN_DELAY_SECONDS * (gint64)G_USEC_PER_SEC);
    if (strcmp(json_get_string(row, "id"), recent_id) > 0)
        api_note_new_token(&api);
    if (json_get_integer(row, "expires") < json_get_integer(row, "now") ||
        (remote && token && api_revoke(&api, &error))) {
        db_rows(db, "DELETE FROM loans WHERE id = $1", FIELD(row, "id"));
        db_notify(db, json_get_integer(row, "writes") ? TOPIC_QUEUE : NULL);
    } else {
        log_event("revocation_failed", "{s:O, s:o*}", "run", json_object_get(row, "run"), "error",
                  error ? json_text(error->message) : NULL);
        return false;
    }
    return db_commit(db);
}
