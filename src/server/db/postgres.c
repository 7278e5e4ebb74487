/* The database driver for PostgreSQL (see driver.h), which lets several servers share one
 * database. Named locks are advisory locks, and topics travel by LISTEN and NOTIFY. */
#include "server/db/driver.h"

#include <libpq-fe.h>
#include <poll.h>

/* Copied from pg_type.h, which comes with PostgreSQL's server and not with libpq. */
enum {
    OID_BYTEA = 17,
    OID_INT8 = 20,
    OID_INT4 = 23,
    OID_TEXT = 25,
};

enum {
    LISTEN_POLL_MS = 200
};

typedef struct {
    PGconn *handle;
    GHashTable *prepared; /* a statement's name, by its SQL and the types of its values */
} Connection;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* The error keeps only the first line of PostgreSQL's message, since the others may quote a row. */
static bool check(PGconn *connection, const PGresult *result, GError **error)
{
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK)
        return true;
    const char *text = PQerrorMessage(connection),
               *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    bool is_lost =
        PQstatus(connection) != CONNECTION_OK || !state || g_str_has_prefix(state, "57P");
    /* State 0A000 means that a prepared statement is for a schema that a newer server has since
     * migrated. State 25006 means that this database has become a standby. */
    is_lost = is_lost || g_str_equal(state, "0A000") || g_str_equal(state, "25006");
    g_set_error(error, DB_ERROR,
                is_lost                       ? DB_ERROR_CONNECTION_LOST
                : g_str_equal(state, "40P01") ? DB_ERROR_DEADLOCK
                                              : DB_ERROR_FAILED,
                "%.*s", (int)strcspn(text, "\n"), text);
    return false;
}

static bool execute(PGconn *connection, const char *sql, GError **error)
{
    g_autoptr(PGresult) result = PQexec(connection, sql);
    return check(connection, result, error);
}

static void close_connection(void *data)
{
    Connection *connection = data;
    PQfinish(connection->handle);
    g_hash_table_unref(connection->prepared);
    g_free(connection);
}

static void *open_connection(const char *place, GError **error)
{
    /* The parser's own message would quote the password. */
    PQconninfoOption *parsed = PQconninfoParse(place, NULL);
    if (!parsed) {
        error_set(error, "the PostgreSQL URL is not valid; check --database or POSTERN_DATABASE");
        return NULL;
    }
    PQconninfoFree(parsed);
    /* The URL, which is "dbname", can override the parameters that come before it. */
    const char *const names[] = {
        "connect_timeout",           "tcp_user_timeout", "keepalives_idle", "target_session_attrs",
        "fallback_application_name", "dbname",           "client_encoding", NULL};
    const char *const values[] = {"5", "15000", "10", "read-write", "postern", place, "UTF8", NULL};
    PGconn *connection = PQconnectdbParams(names, values, 1);
    /* A server that freezes within a transaction must not keep its locks from the others. */
    if (PQstatus(connection) == CONNECTION_OK
            ? execute(connection,
                      "SET client_min_messages = warning; SET jit = off;"
                      "SET default_transaction_isolation = 'read committed';"
                      "SET idle_in_transaction_session_timeout = '20s'",
                      error)
            : check(connection, NULL, error))
        return g_memdup2(&(Connection){connection, g_hash_table_new_full(g_str_hash, g_str_equal,
                                                                         g_free, g_free)},
                         sizeof(Connection));
    PQfinish(connection);
    return NULL;
}

static bool script(void *connection, const char *sql, GError **error)
{
    g_autoptr(GString) own = g_string_new(sql);
    g_string_replace(own, " BLOB", " BYTEA", 0);
    g_string_replace(own, " TEXT", " TEXT COLLATE \"C\"", 0);
    return execute(((Connection *)connection)->handle, own->str, error);
}

static json_t *read_value(const PGresult *result, int row, int column)
{
    const char *text = PQgetvalue(result, row, column);
    Oid type = PQftype(result, column);
    if (type == OID_INT8 || type == OID_INT4)
        return json_integer(g_ascii_strtoll(text, NULL, 10));
    if (type != OID_BYTEA)
        return json_string_nocheck(text);
    size_t len = 0;
    unsigned char *bytes = PQunescapeBytea((const unsigned char *)text, &len);
    json_t *value = json_stringn_nocheck((const char *)bytes, len);
    PQfreemem(bytes);
    return value;
}

/* Prepares each statement once for each combination of value types. A NULL is sent with no type,
 * so that PostgreSQL infers one. */
static PGresult *send_query(const Connection *connection, const char *sql, const DbValue *values)
{
    size_t count = 0;
    while (values[count].kind != DB_END)
        count++;
    g_autofree Oid *types = g_new0(Oid, count);
    g_autofree const char **data = g_new0(const char *, count);
    g_autofree int *lengths = g_new0(int, count), *is_binary = g_new0(int, count);
    g_autofree gint64 *numbers = g_new0(gint64, count);
    g_autoptr(GString) key = g_string_new(sql);
    for (size_t i = 0; i < count; i++) {
        bool is_number = values[i].kind == DB_INTEGER;
        numbers[i] = GINT64_TO_BE(values[i].number);
        data[i] = is_number ? (const char *)&numbers[i] : values[i].data;
        lengths[i] = is_number ? (int)sizeof *numbers : (int)values[i].number;
        is_binary[i] = values[i].kind != DB_TEXT;
        types[i] = is_number ? OID_INT8 : is_binary[i] ? OID_BYTEA : data[i] ? OID_TEXT : 0;
        g_string_append_c(key, (char)('0' + types[i]));
    }
    if (!g_hash_table_contains(connection->prepared, key->str)) {
        g_autofree char *name = g_strdup_printf("s%u", g_hash_table_size(connection->prepared));
        g_autoptr(PGresult) result = PQprepare(connection->handle, name, sql, (int)count, types);
        if (PQresultStatus(result) != PGRES_COMMAND_OK)
            return g_steal_pointer(&result);
        g_hash_table_insert(connection->prepared, g_strdup(key->str), g_steal_pointer(&name));
    }
    return PQexecPrepared(connection->handle, g_hash_table_lookup(connection->prepared, key->str),
                          (int)count, data, lengths, is_binary, 0);
}

static json_t *query(void *connection, const char *sql, const DbValue *values, GError **error)
{
    g_autoptr(PGresult) result = send_query(connection, sql, values);
    if (!check(((Connection *)connection)->handle, result, error))
        return NULL;
    json_t *rows = json_array();
    for (int i = 0; i < PQntuples(result); i++) {
        json_t *row = json_object();
        for (int column = 0; column < PQnfields(result); column++)
            if (!PQgetisnull(result, i, column))
                json_object_set_new(row, PQfname(result, column), read_value(result, i, column));
        json_array_append_new(rows, row);
    }
    return rows;
}

static void listen_for_notifications(void *data, Notifier *notifier, const gint *stopping)
{
    PGconn *connection = ((Connection *)data)->handle;
    if (!execute(connection, "LISTEN postern", NULL))
        return;
    notifier_notify(notifier, NULL);
    while (!g_atomic_int_get(stopping) && PQconsumeInput(connection)) {
        for (PGnotify *notice; (notice = PQnotifies(connection)); PQfreemem(notice))
            notifier_notify(notifier, notice->extra);
        poll(&(struct pollfd){PQsocket(connection), POLLIN}, 1, LISTEN_POLL_MS);
    }
}

const DbDriver db_postgres = {
    open_connection,
    close_connection,
    query,
    script,
    .begin = "BEGIN",
    .prelude = "CREATE FUNCTION now_ms() RETURNS bigint STABLE LANGUAGE sql AS "
               "'SELECT (extract(epoch FROM statement_timestamp()) * 1000)::bigint';"
               "CREATE FUNCTION json_each(list text) RETURNS TABLE (value text) IMMUTABLE "
               "LANGUAGE sql AS 'SELECT json_array_elements_text(list::json)'",
    .lock = "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))",
    .notify = "SELECT pg_notify('postern', $1)",
    .listen = listen_for_notifications,
};
