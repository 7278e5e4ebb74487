/* A migration that has been released never changes. To change the schema, add the next one. */
#include "server/db/driver.h"

extern const char data_schema_001[], data_schema_002[], data_schema_003[], data_schema_004[];

static const char *const migrations[] = {data_schema_001, data_schema_002, data_schema_003,
                                         data_schema_004};

bool db_migrate(Db *db, const char *prelude, GError **error)
{
    const json_int_t latest = G_N_ELEMENTS(migrations);
    db_lock(db, "schema");
    db_script(db, "CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY)");
    json_int_t done =
        json_get_integer(db_row(db, "SELECT max(number) AS done FROM migrations"), "done");
    if (done > latest)
        return fail(error, "the database has schema %lld, from a later Postern; upgrade to use it",
                    done);
    if (done == 0 && prelude)
        db_script(db, prelude);
    for (; done < latest; done++) {
        db_script(db, migrations[done]);
        db_rows(db, "INSERT INTO migrations VALUES ($1)", NUMBER(done + 1));
    }
    return db_commit(db) || fail(error, "cannot open the database: %s", db_failure(db)->message);
}
