#include "server/preview/pass.h"

#include "server/auth/guard.h"
#include "server/secrets/keyring.h"

static const struct {
    const char *name;
    const char *prefix;
    int seconds;
} kinds[] = {
    [PASS_TICKET] = {"ticket", "pse_", 60},
    [PASS_COOKIE] = {"cookie", "psc_", 12 * 60 * 60},
    [PASS_GATEWAY] = {"gateway", "psg_", 5 * 60},
};

json_t *pass_make(Db *db, PassKind kind, const char *preview, const char *token, const char *path)
{
    g_autofree char *secret = keyring_new_token(kinds[kind].prefix), *hash = keyring_hash(secret);
    db_rows(db, "DELETE FROM passes WHERE token = $1 AND expires < now_ms()", TEXT(token));
    json_t *pass = db_row(
        db, "INSERT INTO passes VALUES ($1, $2, $3, $4, $5, now_ms() + $6) RETURNING expires",
        TEXT(hash), TEXT(kinds[kind].name), TEXT(preview), TEXT(token), TEXT(path),
        NUMBER(kinds[kind].seconds * 1000));
    json_object_set_new(pass, "secret", json_string(secret));
    return pass;
}

json_t *pass_check(Db *db, PassKind kind, const char *preview, const char *secret, Actor *actor)
{
    g_autofree char *hash = keyring_hash(secret ?: "");
    json_t *pass =
        db_row(db,
               "SELECT t.hash, s.path, p.run, p.port, p.used, now_ms() AS now FROM passes s JOIN "
               "tokens t ON t.id = s.token JOIN previews p ON p.id = s.preview "
               "WHERE s.hash = $1 AND s.kind = $2 AND s.preview = $3 AND s.expires > now_ms()",
               TEXT(hash), TEXT(kinds[kind].name), TEXT(preview));
    json_t *run = pass && actor_of_token(actor, db, json_get_string(pass, "hash"))
                      ? guard_find_run(db, actor, json_get_string(pass, "run"))
                      : NULL;
    if (!run || (kind == PASS_TICKET &&
                 !db_row(db, "DELETE FROM passes WHERE hash = $1 RETURNING kind", TEXT(hash))))
        return NULL;
    json_object_set(pass, "run", run);
    return pass;
}
