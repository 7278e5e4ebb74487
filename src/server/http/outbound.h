/* The server's own requests to services, by the operator's connect_to and upstream_ca. */
#pragma once

#include "net/https.h"
#include "server/server.h"

enum {
    OUTBOUND_SECONDS = 30,
    OUTBOUND_BYTES_MAX = 1 << 20, /* of a reply */
};

/* POSTs `body` once to an https:// URL, or with no body GETs it. `fields` are whole lines, and end
 * with NULL. It waits, so it is not for within a transaction. */
HttpsReply outbound_send(const Server *server, const char *url, const char *const *fields,
                         const char *body);
