/* What db.c needs of a database. */
#pragma once

#include "server/db/notify.h"
#include "server/db/value.h"

typedef struct {
    void *(*open)(const char *place, GError **error);
    void (*close)(void *connection);
    /* Values are DB_TEXT, DB_INTEGER or DB_BYTES. The code is ECONNRESET if the connection is lost,
     * and EDEADLK for a deadlock. */
    json_t *(*query)(void *connection, const char *sql, const DbValue *values, GError **error);
    /* Several statements of a migration. */
    bool (*script)(void *connection, const char *sql, GError **error);
    const char *begin;
    const char *prelude; /* ahead of the first migration; or NULL */
    /* These three are NULL for a database of one writer and one server. */
    const char *lock;
    const char *notify;
    /* Passes on the rings of all servers, until the connection is lost or *stopping is set. */
    void (*listen)(void *connection, Notifier *notifier, const gint *stopping);
} DbDriver;

extern const DbDriver db_sqlite, db_postgres;
