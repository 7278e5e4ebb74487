/* Which header fields pass between a browser and a thread's application, and in what form. The
 * application sees itself as http://localhost:PORT, and nothing of Postern's. Pure. */
#pragma once

#include "base/span.h"

#define FIELDS_CREDENTIAL "Postern-Gateway"
/* A WebSocket can set no field, so it offers this protocol, and the same with ".CREDENTIAL". */
#define FIELDS_PROTOCOL "postern"

typedef struct {
    const char *outer; /* the preview's origin */
    const char *inner; /* http://localhost:PORT */
    bool has_cookies;  /* false for an integration */
} Origins;

/* Each returns the value that goes on, or NULL if the field does not. */
char *fields_inward(const Origins *origins, Span name, Span value);
char *fields_outward(const Origins *origins, Span name, Span value);

/* Whether any token of Postern's is in it, as when a client sends its API token along. */
bool fields_has_credential(Span text);

/* The credential among a Sec-WebSocket-Protocol's, or NULL. */
char *fields_find_credential(const char *protocols);
