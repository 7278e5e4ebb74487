/* One request to a service, by the operator's settings. It is sent once, and follows no redirect.
 */
#pragma once

#include "net/settings.h"

enum {
    HTTPS_PROBLEM_BYTES = 256
};

typedef struct {
    const char *scheme; /* as for CURLOPT_AWS_SIGV4 */
    const char *key_id;
    const char *secret;
} HttpsSigning;

typedef struct {
    const Host *host; /* these two are those of the URL */
    uint16_t port;
    const char *method;
    const char *url;
    const char *const *fields; /* whole lines; ends with NULL */
    const char *body;          /* or NULL */
    long timeout_s;
    size_t reply_bytes_max;
    bool is_repeatable;          /* it does no harm if it is carried out twice */
    const HttpsSigning *signing; /* or NULL */
} HttpsRequest;

typedef struct {
    long status;                       /* 0 if no whole reply came */
    char problem[HTTPS_PROBLEM_BYTES]; /* and then why */
    bool was_sent;
    json_t *fields; /* by name, in lower case */
    json_t *body;   /* NULL unless it is JSON */
} HttpsReply;

HttpsReply https_send(const NetSettings *net, const HttpsRequest *request);
void https_reply_clear(HttpsReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpsReply, https_reply_clear)

/* The number that a field begins with, or 0. */
gint64 https_reply_number(const HttpsReply *reply, const char *name);
