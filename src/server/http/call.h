/* One HTTP request, as a handler sees it: authorized, and with a body that fits its schema. */
#pragma once

#include "server/auth/actor.h"
#include "server/http/route.h"

typedef enum {
    STREAM_BROKEN,
    STREAM_MORE,
    STREAM_END,
} StreamStep;

typedef struct Upgraded Upgraded;

/* A reply that is made piece by piece, once the handler has returned. */
typedef struct {
    const char *type; /* with none, the call's own fields are all that it has */
    StreamStep (*next)(void *data, GString *piece);
    void (*free)(void *data);
    void *data;
    uint64_t length; /* or 0, if it is not known */
    /* For a 101, in place of `next`. It takes `data` and the connection, and must not wait. */
    void (*upgrade)(void *data, Upgraded *upgraded, Span early);
} Stream;

struct Call {
    Server *server;
    struct MHD_Connection *connection; /* NULL in router_act() */
    const Route *route;
    Db *db; /* what a handler writes is committed if it succeeds, and only then */
    Actor actor;
    char *bearer_hash;
    json_t *params; /* of the path */
    GString *raw;
    json_t *body;
    /* The rows that the path names, in the actor's sight. `run` is also a lease's or a scope's. */
    json_t *run;
    json_t *found;
    int status;
    Stream stream;     /* in place of the JSON that the handler returns */
    GString *sent;     /* the same */
    GPtrArray *fields; /* of the reply: a name, its value, and so on */
    const char *method;
    char *target; /* as it was sent */
};

/* NULL if it is absent, or is not UTF-8. */
const char *call_header(const Call *call, const char *name);
const char *call_query(const Call *call, const char *name);
const char *call_cookie(const Call *call, const char *name);

/* For a reply that is no refusal. */
void call_add_field(Call *call, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Replies with a copy of these bytes. Returns what the handler is to. */
json_t *call_send(Call *call, const char *type, Span bytes);

/* Whether the client has hung up. */
bool call_is_abandoned(const Call *call);

/* The path's {number}, or 0. */
json_int_t call_number(const Call *call);

/* The actor's own. Each refuses with 404 what is not there or is out of sight. */
json_t *call_find_project(Call *call, const char *name, GError **error);
json_t *call_find_member(Call *call, const char *name, GError **error);
json_t *call_find_repository(Call *call, const char *name, GError **error);

/* With its "status". */
#define REPOSITORY_COLUMNS                                                                    \
    "repositories.*, CASE WHEN removed = 1 THEN 'removed' ELSE coalesce((SELECT status FROM " \
    "installations i WHERE i.id = repositories.installation), 'active') END AS status"

/* One page, newest first. `sql` selects rows with an id, and ends within a WHERE. */
typedef json_t *(*Present)(const json_t *row);
json_t *call_query_page(Call *call, Present present, const char *sql, const DbValue *values,
                        GError **error);
#define call_page(call, present, error, sql, ...) \
    call_query_page(call, present, sql, DB_VALUES(__VA_ARGS__), error)

/* A new object with those of `keys`, which are parted by spaces, that `row` has. */
json_t *call_pick(const json_t *row, const char *keys);
