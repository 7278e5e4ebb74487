/* Filters and rewrites the HTTP headers that pass between a browser and a preview, which is an
 * untrusted web application inside a thread. The application sees itself as
 * http://localhost:PORT, never sees a credential of Postern's, and cannot set a header that
 * would affect other origins. forward.c calls this for every header. Does no I/O. */
#pragma once

#include "base/span.h"

/* The request header in which an integration (another site that shows the preview) sends its
 * credential. */
#define FIELDS_CREDENTIAL "Postern-Gateway"

/* A browser's WebSocket cannot set headers, so an integration offers two subprotocols instead:
 * this name, and this name followed by "." and the credential. */
#define FIELDS_PROTOCOL "postern"

typedef struct {
    const char *outer; /* the preview's origin, as the browser sees it */
    const char *inner; /* http://localhost:PORT, as the application sees it */
    bool has_cookies;  /* whether cookies pass; false for an integration */
} Origins;

/* Filters a request header on its way to the application. Returns the value to send as a new
 * string, or NULL to drop the header. */
char *fields_inward(const Origins *origins, Span name, Span value);

/* Filters a response header on its way to the browser. Returns the value to send as a new string,
 * or NULL to drop the header. */
char *fields_outward(const Origins *origins, Span name, Span value);

/* Whether `text` contains anything shaped like a token of Postern's, as when a client sends its
 * API token along by mistake. */
bool fields_has_credential(Span text);

/* Returns a copy of the credential in `protocols`, the value of Sec-WebSocket-Protocol, or NULL
 * if there is none. */
char *fields_find_credential(const char *protocols);
