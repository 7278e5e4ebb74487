/* The types that the database layer (db.h) shares with its drivers (driver.h): the values that are
 * bound to a statement's $1, $2 and so on, and the codes of its errors. Values are always bound and
 * never pasted into SQL, so they may be untrusted. */
#pragma once

#include "base/json.h"

/* Borrows its data. Make one with the macros below. */
typedef struct {
    enum {
        DB_END, /* ends an array of values */
        DB_TEXT,
        DB_JSON,
        DB_VALUE,
        DB_INTEGER,
        DB_BYTES,
    } kind;
    const void *data;
    gint64 number; /* the integer, or the length of the bytes */
} DbValue;

/* TEXT binds a string, JSON binds a json_t printed as text, and FIELD binds a member of a JSON
 * object that is a string or an integer. Each of the three binds SQL's NULL if there is no value.
 */
#define TEXT(text) ((DbValue){DB_TEXT, (const char *){text}})
#define JSON(value) ((DbValue){DB_JSON, (const json_t *){value}})
#define FIELD(object, key) ((DbValue){DB_VALUE, json_object_get(object, key)})
#define NUMBER(value) ((DbValue){DB_INTEGER, NULL, (gint64)(value)})
#define BYTES(span) ((DbValue){DB_BYTES, (span).data ?: "", (gint64)(span).len})

typedef enum {
    DB_ERROR_FAILED,          /* for any reason but the two below */
    DB_ERROR_CONNECTION_LOST, /* the connection is of no more use, and a new one may work */
    DB_ERROR_DEADLOCK,        /* the transaction may succeed if it is repeated at once */
} DbErrorCode;

#define DB_ERROR g_quark_from_static_string("postern-db")
