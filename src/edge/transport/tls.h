/* TLS towards the sandbox and towards upstream hosts. OpenSSL takes longer to set up than a whole
 * start may, so each side is set up by its first connection. */
#pragma once

#include "edge/transport/ca.h"

#include <openssl/ssl.h>

typedef struct Tls Tls;

/* Before any other use of OpenSSL: keeps it from reading the system's configuration. Cheap. */
void tls_init_library(void);

/* Takes `authority`. */
Tls *tls_new(Ca *ca);

/* Trusts these certificates upstream, beside the system's. `path` is for messages. */
bool tls_trust(Tls *tls, const char *path, const char *pem, GError **error);

/* A session that shows a certificate for whichever name the client asks for. */
SSL *tls_accept(Tls *tls, GError **error);

/* The name that the client asked for; empty if it gave no valid one. */
void tls_server_name(const SSL *ssl, Host *host);

/* A session whose handshake succeeds only if the server proves to be `host`. */
SSL *tls_connect(Tls *tls, const Host *host, GError **error);

/* Otherwise a session from tls_connect() offers only HTTP/1.1. */
void tls_offer_h2(SSL *ssl);

/* On either side, after the handshake. `ssl` may be NULL. */
bool tls_chose_h2(const SSL *ssl);
