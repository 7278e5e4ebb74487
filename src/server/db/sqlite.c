/* The database driver for SQLite (see driver.h). It serves one server, with one writer at a
 * time. */
#include "base/fd.h"
#include "server/db/driver.h"

#include <fcntl.h>
#include <sqlite3.h>

enum {
    BUSY_MS = 8000 /* how long to wait for another process, such as a backup */
};

typedef struct {
    sqlite3 *handle;
    GHashTable *statements; /* prepared statements, by their SQL, which never holds a value */
} Connection;

static bool fail_sqlite(const Connection *connection, GError **error)
{
    g_set_error_literal(error, DB_ERROR, DB_ERROR_FAILED, sqlite3_errmsg(connection->handle));
    return false;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static void close_connection(void *data)
{
    Connection *connection = data;
    g_hash_table_unref(connection->statements);
    sqlite3_close(connection->handle);
    g_free(connection);
}

static bool script(void *data, const char *sql, GError **error)
{
    const Connection *connection = data;
    return sqlite3_exec(connection->handle, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail_sqlite(connection, error);
}

static void now_ms(sqlite3_context *context, int count G_GNUC_UNUSED,
                   sqlite3_value **values G_GNUC_UNUSED)
{
    sqlite3_result_int64(context, g_get_real_time() / 1000);
}

static void *open_connection(const char *place, GError **error)
{
    /* Create the file here, to give it mode 0600. An existing file is not opened, because
     * closing any descriptor for it would drop SQLite's locks. */
    int made = open(place, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    close_fd(&made);
    Connection *connection = g_new(Connection, 1);
    connection->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    if ((sqlite3_open_v2(place, &connection->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                         NULL) == SQLITE_OK &&
         sqlite3_busy_timeout(connection->handle, BUSY_MS) == SQLITE_OK &&
         sqlite3_create_function(connection->handle, "now_ms", 0, SQLITE_UTF8, NULL, now_ms, NULL,
                                 NULL) == SQLITE_OK)
            ? script(
                  connection,
                  "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                  "PRAGMA secure_delete = FAST",
                  error)
            : fail_sqlite(connection, error))
        return connection;
    g_prefix_error(error, "%s: ", place);
    close_connection(connection);
    return NULL;
}

/* A SQLite write transaction locks the whole database, so FOR UPDATE is dropped. */
static sqlite3_stmt *prepare(const Connection *connection, const char *sql)
{
    sqlite3_stmt *statement = g_hash_table_lookup(connection->statements, sql);
    if (statement)
        return statement;
    g_autoptr(GString) own = g_string_new(sql);
    g_string_replace(own, " FOR UPDATE SKIP LOCKED", "", 0);
    g_string_replace(own, " FOR UPDATE", "", 0);
    g_string_replace(own, "$", "?", 0);
    sqlite3_prepare_v2(connection->handle, own->str, -1, &statement, NULL);
    if (statement)
        g_hash_table_insert(connection->statements, g_strdup(sql), statement);
    return statement;
}

static json_t *read_row(sqlite3_stmt *statement)
{
    json_t *row = json_object();
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i);
        int type = sqlite3_column_type(statement, i);
        if (type == SQLITE_INTEGER) {
            json_object_set_new(row, name, json_integer(sqlite3_column_int64(statement, i)));
        } else if (type != SQLITE_NULL) {
            const char *bytes = sqlite3_column_blob(statement, i);
            json_object_set_new(
                row, name,
                json_stringn_nocheck(bytes ?: "", (size_t)sqlite3_column_bytes(statement, i)));
        }
    }
    return row;
}

static json_t *query(void *data, const char *sql, const DbValue *values, GError **error)
{
    const Connection *connection = data;
    sqlite3_stmt *statement = prepare(connection, sql);
    if (!statement) {
        fail_sqlite(connection, error);
        return NULL;
    }
    for (int i = 0; values[i].kind != DB_END; i++) {
        if (values[i].kind == DB_INTEGER)
            sqlite3_bind_int64(statement, i + 1, values[i].number);
        else if (values[i].kind == DB_BYTES)
            sqlite3_bind_blob(statement, i + 1, values[i].data, (int)values[i].number,
                              SQLITE_STATIC);
        else
            sqlite3_bind_text(statement, i + 1, values[i].data, -1, SQLITE_STATIC);
    }
    g_autoptr(json_t) rows = json_array();
    int result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW)
        json_array_append_new(rows, read_row(statement));
    bool done = result == SQLITE_DONE || fail_sqlite(connection, error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return done ? g_steal_pointer(&rows) : NULL;
}

const DbDriver db_sqlite = {open_connection, close_connection, query, script, "BEGIN IMMEDIATE"};
