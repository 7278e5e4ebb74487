/* The server's access to its database, which is SQLite or PostgreSQL. Callers write one SQL for
 * both. Besides their common SQL, both support now_ms(), json_each(LIST) for a JSON array of
 * strings, and FOR UPDATE [SKIP LOCKED].
 *
 * A Db is a database session, for use by one POSIX thread. The first statement that writes or
 * locks begins a transaction, which lasts until db_commit() or db_rollback(). Outside a
 * transaction the session holds no connection, and borrows one from the pool for each SELECT.
 *
 * Once a statement has failed, every later statement returns no rows and db_commit() returns
 * false. A caller therefore checks for failure once, at the end. */
#pragma once

#include "base/json.h"
#include "server/db/notify.h"
#include "server/db/topics.h"
#include "server/db/value.h"

typedef struct DbPool DbPool;
typedef struct Db Db;

/* Opens the database and migrates its schema to the latest version. `place` is a postgres:// URL
 * or the path of a SQLite file. `notifier` receives the topics that any server on this database
 * passes to db_notify(). */
DbPool *db_pool_open(const char *place, Notifier *notifier, GError **error);
void db_pool_free(DbPool *pool);

/* Whether `place` is a PostgreSQL URL, as opposed to the path of a SQLite file. */
bool db_is_postgres(const char *place);

Db *db_new(DbPool *pool);

/* Ends the session, and rolls back anything that is not committed. */
void db_free(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_free)

/* Runs one statement, with `values` bound to $1, $2 and so on. Returns the rows as a JSON array
 * of objects, which is never NULL and which `db` owns.
 *
 * A column that is NULL is left out of its row. A BLOB becomes a string that may not be UTF-8. A
 * column called NAME_json is parsed as JSON, and appears as NAME. */
json_t *db_query(Db *db, const char *sql, const DbValue *values);

/* db_rows() is db_query() with the values as arguments: db_rows(db, sql, TEXT(a), NUMBER(b)). */
#define DB_VALUES(...) ((const DbValue[]){{DB_END}, ##__VA_ARGS__, {DB_END}} + 1)
#define db_rows(db, sql, ...) db_query(db, sql, DB_VALUES(__VA_ARGS__))

/* Runs a statement as db_rows() does, and returns its first row, or NULL if there is none. */
#define db_row(db, sql, ...) json_array_get(db_query(db, sql, DB_VALUES(__VA_ARGS__)), 0)

/* The bytes of a BLOB or TEXT column of `row`. Empty if the row or the column is missing. */
Span db_bytes(const json_t *row, const char *column);

/* Takes over the reference to `value`, and releases it when `db` is reset or freed. Returns
 * `value`. */
json_t *db_keep(Db *db, json_t *value);

/* Begins a transaction if none is open, and holds the lock called `name` until the transaction
 * ends. The lock excludes the sessions of every server on this database. */
void db_lock(Db *db, const char *name);

/* Wakes the listeners for `topic` on every server, once the transaction is committed. Does
 * nothing if `topic` is NULL. */
void db_notify(Db *db, const char *topic);

/* Commits the open transaction, if there is one. If any statement has failed, rolls back instead
 * and returns false. */
bool db_commit(Db *db);
void db_rollback(Db *db);

/* Fails the transaction as a failed statement would, for a caller that finds it must not be
 * committed. */
void db_fail(Db *db, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The session's first failure, or NULL. value.h has the codes that a caller may act on. */
const GError *db_failure(const Db *db);

/* Makes the session as new: rolls back, frees all rows and kept values, and clears the failure. */
void db_reset(Db *db);
