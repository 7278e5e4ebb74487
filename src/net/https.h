/* Sends one blocking HTTPS request of Postern's own, with libcurl: to GitHub, Slack or a key
 * service, for example. A sandbox's traffic never comes here. The user's settings (settings.h)
 * choose the trust roots and the address. A request is sent once, and no redirect is followed. */
#pragma once

#include "net/settings.h"

enum {
    HTTPS_PROBLEM_BYTES = 256
};

/* The credentials with which to sign a request for AWS (Signature Version 4). */
typedef struct {
    const char *scheme; /* as for CURLOPT_AWS_SIGV4 */
    const char *key_id;
    const char *secret;
} HttpsSigning;

typedef struct {
    const Host *host; /* `host` and `port` repeat those of `url` */
    uint16_t port;
    const char *method;
    const char *url;
    const char *const *fields; /* header lines, as "Name: value"; ends with NULL */
    const char *body;          /* or NULL */
    long timeout_s;
    size_t reply_bytes_max;
    bool is_repeatable;          /* it does no harm if it is carried out twice */
    const HttpsSigning *signing; /* or NULL */
} HttpsRequest;

typedef struct {
    long status;                       /* 0 if no whole reply came */
    char problem[HTTPS_PROBLEM_BYTES]; /* why, if `status` is 0 */
    bool was_sent;  /* some of the request went out, so the server may have acted on it */
    json_t *fields; /* the response's header fields, by name in lower case */
    json_t *body;   /* the parsed body; NULL if it is not JSON */
} HttpsReply;

/* Sends `request`, and waits for the reply. Clear the result even if the request failed. */
HttpsReply https_send(const NetSettings *net, const HttpsRequest *request);
void https_reply_clear(HttpsReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpsReply, https_reply_clear)

/* The number with which the reply's header field `name`, in lower case, begins; or 0. */
gint64 https_reply_number(const HttpsReply *reply, const char *name);
