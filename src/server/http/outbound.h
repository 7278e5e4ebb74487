/* Sends the server's own HTTPS requests to outside services: Slack, GitHub's sign-in, and the
 * providers of subscription logins. The operator's connect_to and upstream_ca settings apply.
 * Replies are untrusted. */
#pragma once

#include "net/https.h"
#include "server/server.h"

enum {
    OUTBOUND_SECONDS = 30,        /* the time limit for one request */
    OUTBOUND_BYTES_MAX = 1 << 20, /* of a reply */
};

/* POSTs `body` to an https:// URL, or GETs the URL if `body` is NULL, with no retry. `fields` is
 * a NULL-terminated list of whole header lines. This blocks, so do not call it inside a
 * transaction. */
HttpsReply outbound_send(const Server *server, const char *url, const char *const *fields,
                         const char *body);
