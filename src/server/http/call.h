/* One HTTP request to the server, and the helpers that handlers use to read it and to reply. By
 * the time a handler is called, the router has authenticated the client, checked its permission
 * for the route, and checked the body against the route's schema. Headers, query and body values
 * are still the client's, and untrusted. */
#pragma once

#include "server/auth/actor.h"
#include "server/http/route.h"

/* What a Stream's `next` function returns. */
typedef enum {
    STREAM_BROKEN, /* abort the reply, so that the client sees that it is incomplete */
    STREAM_MORE,   /* send the piece, and call again */
    STREAM_END,    /* send the piece, which is the last */
} StreamStep;

/* A connection that has switched from HTTP to another protocol; see reply.h. */
typedef struct Upgraded Upgraded;

/* A reply whose body is produced piece by piece, after the handler has returned. */
typedef struct {
    const char *type; /* the Content-Type; if NULL, no default header is added at all */
    StreamStep (*next)(void *data, GString *piece); /* appends the next bytes to `piece` */
    void (*free)(void *data);
    void *data;
    uint64_t length; /* of the whole body, or 0 if it is not known */
    /* Called in place of `next` after a 101 reply. It takes over `data` and the connection, and
     * must not block. `early` holds any bytes that the client sent after its request. */
    void (*upgrade)(void *data, Upgraded *upgraded, Span early);
} Stream;

struct Call {
    Server *server;
    struct MHD_Connection *connection; /* NULL in router_act(), which has no HTTP request */
    const Route *route;
    Db *db;      /* the router commits this if the handler succeeds, and otherwise rolls back */
    Actor actor; /* who is calling */
    char *bearer_hash; /* the hash of the client's token, lease or session cookie */
    json_t *params;    /* the path's parameters, by name */
    GString *raw;      /* the body as it was sent */
    json_t *body;      /* the parsed body, if the route has a schema */
    /* The row of the run that the path names, or that the client's lease or history token is
     * for. It has been checked that the client may see this row, and `found` too. */
    json_t *run;
    json_t *found;     /* the row of any other object that the path names */
    int status;        /* of the reply; starts as the route's status for success */
    Stream stream;     /* if set, sent in place of the JSON that the handler returns */
    GString *sent;     /* if set by call_send(), likewise sent in place of the JSON */
    GPtrArray *fields; /* the reply's headers: a name, its value, the next name, and so on */
    const char *method;
    char *target; /* the path and query, as they were sent */
};

/* Each returns the request's header, query parameter or cookie called `name`, or NULL if it is
 * absent or is not UTF-8. */
const char *call_header(const Call *call, const char *name);
const char *call_query(const Call *call, const char *name);
const char *call_cookie(const Call *call, const char *name);

/* Adds a header to the reply. The header is dropped if the handler then fails. */
void call_add_field(Call *call, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Replies with a copy of `bytes`, of the Content-Type `type`, in place of JSON. The handler
 * returns this function's result. */
json_t *call_send(Call *call, const char *type, Span bytes);

/* Whether the client has hung up. */
bool call_is_abandoned(const Call *call);

/* The path's {number} parameter, or 0 if that is absent or is not a positive number. */
json_int_t call_number(const Call *call);

/* Each returns the row with this name in the caller's team workspace. Each refuses with 404 if
 * there is none, or if the caller may not see it. */
json_t *call_find_project(Call *call, const char *name, GError **error);
json_t *call_find_member(Call *call, const char *name, GError **error);
json_t *call_find_repository(Call *call, const char *name, GError **error);

/* SQL for the columns of the table repositories, plus a "status": "removed" if the repository
 * has left its GitHub App installation, and otherwise that installation's status. */
#define REPOSITORY_COLUMNS                                                                    \
    "repositories.*, CASE WHEN removed = 1 THEN 'removed' ELSE coalesce((SELECT status FROM " \
    "installations i WHERE i.id = repositories.installation), 'active') END AS status"

/* Turns a database row into a new JSON object for the client. */
typedef json_t *(*Present)(const json_t *row);

/* Reads the request's "limit", the number of items for one page. Refuses with 400 if it is not in
 * range. */
bool call_read_limit(const Call *call, guint64 *limit, GError **error);

/* Returns one page of a list as {"items", "next"}, newest first, following the request's "limit"
 * and "after". `sql` must select rows that have an id, and end inside a WHERE clause, since more
 * conditions are appended. call_page() takes the values as arguments. */
json_t *call_query_page(Call *call, Present present, const char *sql, const DbValue *values,
                        GError **error);
#define call_page(call, present, error, sql, ...) \
    call_query_page(call, present, sql, DB_VALUES(__VA_ARGS__), error)

/* Returns a new object with the members of `row` that are named in `keys`, a space-separated
 * list. Missing and null members are left out. */
json_t *call_pick(const json_t *row, const char *keys);
