#include "server/db/db.h"

#include "server/db/driver.h"

enum {
    CONNECTIONS_MAX = 16,
    VALUES_MAX = 24,
    RECONNECT_US = G_USEC_PER_SEC / 2,
};

extern const char data_schema_001[], data_schema_002[], data_schema_003[], data_schema_004[];

/* A migration that has been released never changes. To change the schema, add the next one. */
static const char *const migrations[] = {data_schema_001, data_schema_002, data_schema_003,
                                         data_schema_004};

struct DbPool {
    const DbDriver *driver;
    char *place;
    Notifier *notifier;
    GMutex lock;
    GCond returned;
    GQueue idle;
    unsigned lent;
    GMutex writer; /* queues SQLite's writers, since its own lock is waited for by sleeping */
    GThread *listener;
    gint stopping;
};

struct Db {
    DbPool *pool;
    void *connection;
    bool is_open; /* whether a transaction is open */
    GError *failure;
    json_t *kept;
    GPtrArray *topics;
};

bool db_is_postgres(const char *place)
{
    return g_str_has_prefix(place, "postgres://") || g_str_has_prefix(place, "postgresql://");
}

void db_pool_free(DbPool *pool)
{
    g_atomic_int_set(&pool->stopping, true);
    if (pool->listener)
        g_thread_join(pool->listener);
    g_queue_clear_full(&pool->idle, pool->driver->close);
    g_free(pool->place);
    g_free(pool);
}

Db *db_new(DbPool *pool)
{
    Db *db = g_new(Db, 1);
    *db = (Db){pool, .kept = json_array(), .topics = g_ptr_array_new_with_free_func(g_free)};
    return db;
}

/* Returns the session's connection to the pool. One lost connection suggests that the database
 * has restarted, so the idle connections are then closed too. */
static void give_back(Db *db)
{
    DbPool *pool = db->pool;
    g_mutex_lock(&pool->lock);
    if (db->connection)
        g_queue_push_head(&pool->idle, g_steal_pointer(&db->connection));
    if (g_error_matches(db->failure, DB_ERROR, DB_ERROR_CONNECTION_LOST))
        g_queue_clear_full(&pool->idle, pool->driver->close);
    pool->lent--;
    g_cond_signal(&pool->returned);
    g_mutex_unlock(&pool->lock);
}

/* Takes a connection from the pool and runs `sql` on it. If a pooled connection turns out to be
 * lost, another is tried, so `sql` must be safe to repeat. */
static json_t *start(Db *db, const char *sql, const DbValue *values)
{
    DbPool *pool = db->pool;
    for (;;) {
        g_mutex_lock(&pool->lock);
        while (pool->lent == CONNECTIONS_MAX)
            g_cond_wait(&pool->returned, &pool->lock);
        pool->lent++;
        void *used = g_queue_pop_head(&pool->idle);
        g_mutex_unlock(&pool->lock);
        db->connection = used ?: pool->driver->open(pool->place, &db->failure);
        json_t *rows =
            db->connection ? pool->driver->query(db->connection, sql, values, &db->failure) : NULL;
        if (rows)
            return rows;
        give_back(db);
        if (!used || !g_error_matches(db->failure, DB_ERROR, DB_ERROR_CONNECTION_LOST))
            return NULL;
        g_clear_error(&db->failure);
    }
}

static void begin(Db *db)
{
    if (db->is_open || db->failure)
        return;
    const DbDriver *driver = db->pool->driver;
    if (!driver->lock)
        g_mutex_lock(&db->pool->writer);
    g_autoptr(json_t) rows = start(db, driver->begin, DB_VALUES());
    db->is_open = rows != NULL;
    if (!rows && !driver->lock)
        g_mutex_unlock(&db->pool->writer);
}

static void end(Db *db, const char *sql)
{
    if (!db->is_open)
        return;
    const DbDriver *driver = db->pool->driver;
    g_autoptr(GError) cause = NULL;
    json_decref(driver->query(db->connection, sql, DB_VALUES(), &cause));
    if (cause)
        driver->close(g_steal_pointer(&db->connection));
    if (!db->failure)
        db->failure = g_steal_pointer(&cause);
    give_back(db);
    db->is_open = false;
    if (!driver->lock)
        g_mutex_unlock(&db->pool->writer);
}

static DbValue simplify(DbValue value, GPtrArray *texts)
{
    const json_t *json = value.data;
    if (value.kind == DB_VALUE)
        return json_is_integer(json) ? NUMBER(json_integer_value(json))
                                     : TEXT(json_string_value(json));
    if (value.kind != DB_JSON)
        return value;
    char *text = json ? json_print(json, false) : NULL;
    g_ptr_array_add(texts, text);
    return TEXT(text);
}

static void parse_columns(Db *db, json_t *row)
{
    const char *column;
    json_t *value;
    void *next;
    json_object_foreach_safe(row, next, column, value)
    {
        if (!g_str_has_suffix(column, "_json"))
            continue;
        g_autofree char *name = g_strndup(column, strlen(column) - strlen("_json"));
        if (!db->failure)
            json_object_set_new(row, name, json_parse(db_bytes(row, column), &db->failure));
        json_object_del(row, column);
    }
}

json_t *db_query(Db *db, const char *sql, const DbValue *values)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    DbValue plain[VALUES_MAX + 1] = {0};
    for (size_t i = 0; values[i].kind != DB_END; i++) {
        g_assert(i < VALUES_MAX);
        plain[i] = simplify(values[i], texts);
    }
    if (!g_str_has_prefix(sql, "SELECT") || strstr(sql, " FOR UPDATE"))
        begin(db);
    json_t *rows = NULL;
    if (!db->failure && db->is_open)
        rows = db->pool->driver->query(db->connection, sql, plain, &db->failure);
    else if (!db->failure && (rows = start(db, sql, plain)))
        give_back(db);
    for (size_t i = 0; i < json_array_size(rows); i++)
        parse_columns(db, json_array_get(rows, i));
    if (db->failure)
        json_array_clear(rows);
    return db_keep(db, rows ?: json_array());
}

Span db_bytes(const json_t *row, const char *column)
{
    const json_t *value = json_object_get(row, column);
    return (Span){json_string_value(value) ?: "", json_string_length(value)};
}

json_t *db_keep(Db *db, json_t *value)
{
    json_array_append_new(db->kept, value);
    return value;
}

void db_lock(Db *db, const char *name)
{
    begin(db);
    if (db->pool->driver->lock)
        db_rows(db, db->pool->driver->lock, TEXT(name));
}

void db_notify(Db *db, const char *topic)
{
    if (topic && !g_ptr_array_find_with_equal_func(db->topics, topic, g_str_equal, NULL))
        g_ptr_array_add(db->topics, g_strdup(topic));
}

bool db_commit(Db *db)
{
    for (guint i = 0; db->is_open && db->pool->driver->notify && i < db->topics->len; i++)
        db_rows(db, db->pool->driver->notify, TEXT(db->topics->pdata[i]));
    end(db, db->failure ? "ROLLBACK" : "COMMIT");
    for (guint i = 0; !db->failure && i < db->topics->len; i++)
        notifier_notify(db->pool->notifier, db->topics->pdata[i]);
    g_ptr_array_set_size(db->topics, 0);
    return !db->failure;
}

void db_rollback(Db *db)
{
    end(db, "ROLLBACK");
    g_ptr_array_set_size(db->topics, 0);
}

void db_fail(Db *db, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!db->failure)
        db->failure = g_error_new_valist(DB_ERROR, DB_ERROR_FAILED, format, args);
    va_end(args);
}

const GError *db_failure(const Db *db)
{
    return db->failure;
}

void db_reset(Db *db)
{
    db_rollback(db);
    g_clear_error(&db->failure);
    json_array_clear(db->kept);
}

void db_free(Db *db)
{
    db_reset(db);
    json_decref(db->kept);
    g_ptr_array_unref(db->topics);
    g_free(db);
}

static void run_script(Db *db, const char *sql)
{
    begin(db);
    if (!db->failure)
        db->pool->driver->script(db->connection, sql, &db->failure);
}

static bool migrate(Db *db, const char *prelude, GError **error)
{
    const json_int_t latest = G_N_ELEMENTS(migrations);
    db_lock(db, "schema");
    run_script(db, "CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY)");
    json_int_t done =
        json_get_integer(db_row(db, "SELECT max(number) AS done FROM migrations"), "done");
    if (done > latest)
        return fail(
            error,
            "the database has schema %lld, from a later Postern; upgrade this server to use it",
            done);
    if (done == 0 && prelude)
        run_script(db, prelude);
    for (; done < latest; done++) {
        run_script(db, migrations[done]);
        db_rows(db, "INSERT INTO migrations VALUES ($1)", NUMBER(done + 1));
    }
    return db_commit(db) || fail(error, "cannot open the database: %s", db_failure(db)->message);
}

static void *listen_to_others(void *data)
{
    DbPool *pool = data;
    for (; !g_atomic_int_get(&pool->stopping); g_usleep(RECONNECT_US)) {
        void *connection = pool->driver->open(pool->place, NULL);
        if (connection) {
            pool->driver->listen(connection, pool->notifier, &pool->stopping);
            pool->driver->close(connection);
        }
    }
    return NULL;
}

DbPool *db_pool_open(const char *place, Notifier *notifier, GError **error)
{
    DbPool *pool = g_new(DbPool, 1);
    *pool = (DbPool){db_is_postgres(place) ? &db_postgres : &db_sqlite, g_strdup(place), notifier};
    Db *db = db_new(pool);
    bool is_ready = migrate(db, pool->driver->prelude, error);
    db_free(db);
    if (!is_ready)
        g_clear_pointer(&pool, db_pool_free);
    else if (pool->driver->listen)
        pool->listener = g_thread_new("listener", listen_to_others, pool);
    return pool;
}
