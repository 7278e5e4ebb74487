/* The head of an HTTP request or response, or its trailers, in a form that does not depend on the
 * HTTP version. The parsers in h1.h and h2_head.h fill one in, and the edge judges and rewrites it.
 * Also has small helpers for HTTP's syntax, which accept untrusted text. No I/O. */
#pragma once

#include "base/span.h"

#include <stdint.h>

enum {
    HTTP_HEAD_BYTES_MAX = 64 * 1024,
    HTTP_FIELDS_MAX = 200,
    HTTP_LENGTH_UNKNOWN = -1,
};

typedef struct {
    Span name;
    Span value;
} HttpField;

/* The spans point into `storage`; code that sets one to other bytes must keep those alive. `fields`
 * has only end-to-end fields: no Host, and none about framing or about one connection. */
typedef struct {
    Span method;    /* `method`, `authority` and `target` are for a request */
    Span authority; /* the Host field, or :authority */
    Span target;
    unsigned status; /* `status` and `reason` are for a response */
    Span reason;
    Span upgrade;   /* the protocol that the sender wants to switch to, if any */
    int64_t length; /* as declared, or HTTP_LENGTH_UNKNOWN */
    bool has_body;  /* false for a length of 0, and for the answer to HEAD whatever its length */
    bool takes_trailers; /* a request's `TE: trailers` */
    GArray *fields;      /* of HttpField */
    GString *storage;
} HttpHead;

void http_head_init(HttpHead *head);
void http_head_clear(HttpHead *head);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpHead, http_head_clear)

/* Empties the head and keeps its memory. */
void http_head_reset(HttpHead *head);

static inline HttpField *http_field(const HttpHead *head, guint index)
{
    return &g_array_index(head->fields, HttpField, index);
}

/* Appends a field. Neither `name` nor `value` is copied. */
void http_head_add(HttpHead *head, Span name, Span value);

/* Gives an empty head its own copy of the fields of `from`. */
void http_head_copy_fields(HttpHead *head, const HttpHead *from);

/* Removes every field for whose name `unwanted` is true. */
void http_head_remove(HttpHead *head, bool (*unwanted)(Span name));

/* Whether `name` is one of `names`, which ends with NULL, in any letter case. */
bool http_name_in(Span name, const char *const *names);

/* Takes the next member of a comma-separated list off the front of *rest. False if none is left. */
bool http_list_take(Span *rest, Span *member);

/* Returns `text` without the spaces and tabs around it. */
Span http_trim(Span text);

/* Whether `text` is a token (RFC 9110 section 5.6.2), as methods and field names must be. */
bool http_is_token(Span text);

/* Whether `text` has no control character other than tab. */
bool http_is_text(Span text);

/* Parses a status code into *status. False unless `code` is three digits, and at least 100. */
bool http_read_status(Span code, unsigned *status);

/* Whether sending a request with this method twice is as good as once (RFC 9110 section 9.2.2). */
bool http_method_is_idempotent(Span method);
