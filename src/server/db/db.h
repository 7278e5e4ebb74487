/* The server's database: SQLite or PostgreSQL, with one SQL for both.
 *
 * A Db is one thread's session. A statement that writes or locks begins a transaction, which lasts
 * until db_commit(); outside one, the session holds no connection. After a failure every statement
 * gives no rows and the commit fails, so a caller checks once, at the end.
 *
 * Both have now_ms(), json_each(list) and FOR UPDATE [SKIP LOCKED]. */
#pragma once

#include "base/json.h"
#include "server/db/notify.h"
#include "server/db/topics.h"
#include "server/db/value.h"

typedef struct DbPool DbPool;
typedef struct Db Db;

/* `place` is a postgres:// URL or a file's path. What a session rings, `bell` hears on every
 * server. The schema is brought up to date. */
DbPool *db_pool_open(const char *place, Notifier *notifier, GError **error);
void db_pool_free(DbPool *pool);

bool db_is_postgres(const char *place);

Db *db_new(DbPool *pool);

/* Rolls back what is not committed. */
void db_free(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_free)

/* An array of objects, never NULL, which the session owns. A null is left out. A BLOB is a string
 * that may not be UTF-8. A column NAME_json is parsed, and is called NAME. */
json_t *db_query(Db *db, const char *sql, const DbValue *values);

#define DB_VALUES(...) ((const DbValue[]){{DB_END}, ##__VA_ARGS__, {DB_END}} + 1)
#define db_rows(db, sql, ...) db_query(db, sql, DB_VALUES(__VA_ARGS__))

/* The first, or NULL. */
#define db_row(db, sql, ...) json_array_get(db_query(db, sql, DB_VALUES(__VA_ARGS__)), 0)

Span db_bytes(const json_t *row, const char *column);

/* Gives the session a value to own. */
json_t *db_keep(Db *db, json_t *value);

/* Begins a transaction, which no other that locks this name overlaps. */
void db_lock(Db *db, const char *name);

/* Rings it once the transaction is committed. */
void db_notify(Db *db, const char *topic);

/* False if anything has failed. */
bool db_commit(Db *db);
void db_rollback(Db *db);

void db_fail(Db *db, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* NULL unless something has failed. The code is EDEADLK if the same may succeed at once. */
const GError *db_failure(const Db *db);

/* Rolls back, frees the rows, and forgets a failure. */
void db_reset(Db *db);
