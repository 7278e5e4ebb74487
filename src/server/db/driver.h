/* The operations that db.c needs from a database engine. sqlite.c and postgres.c each implement
 * them, and only db.c calls them. A connection is the driver's own object, and is used by one
 * POSIX thread at a time. */
#pragma once

#include "server/db/notify.h"
#include "server/db/value.h"

typedef struct {
    void *(*open)(const char *place, GError **error); /* `place` is a URL or a file's path */
    void (*close)(void *connection);
    /* Runs one statement, and returns a new array of row objects, or NULL with a DB_ERROR. Each
     * value is a DB_TEXT, a DB_INTEGER or a DB_BYTES. */
    json_t *(*query)(void *connection, const char *sql, const DbValue *values, GError **error);
    /* Runs the statements of a migration, which take no values. */
    bool (*script)(void *connection, const char *sql, GError **error);
    const char *begin;   /* the SQL that begins a transaction */
    const char *prelude; /* SQL to run before the first migration, or NULL */
    /* The last three members are NULL for an engine that has one writer at a time and serves one
     * server. `lock` is SQL that holds the lock named $1 until the transaction ends, and
     * `notify` is SQL that sends the topic $1 to every server. */
    const char *lock;
    const char *notify;
    /* Passes the topics that any server sends to `notifier`, until the connection is lost or
     * *stopping is set. */
    void (*listen)(void *connection, Notifier *notifier, const gint *stopping);
} DbDriver;

extern const DbDriver db_sqlite, db_postgres;
