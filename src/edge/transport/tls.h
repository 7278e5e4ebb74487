/* Makes the edge's TLS sessions. Towards the sandbox the edge is a server, with certificates from
 * its own CA (ca.h); front/inbound.c asks for those sessions. Towards upstream hosts it is a
 * client, and verifies them; back/dial.c asks for those. Setting up OpenSSL takes longer than a
 * run's whole start may, so each direction is set up by its first connection. */
#pragma once

#include "edge/transport/ca.h"

#include <openssl/ssl.h>

typedef struct Tls Tls;

/* Keeps OpenSSL from reading the system's configuration. Call it before any other use of OpenSSL.
 * It is cheap. */
void tls_init_library(void);

/* Takes `ca`. */
Tls *tls_new(Ca *ca);

/* Trusts the certificates in the text `pem` for upstream servers, as well as the system's roots.
 * `path` is the file that the text came from, for error messages. */
bool tls_trust(Tls *tls, const char *path, const char *pem, GError **error);

/* Returns a server session, which presents a certificate for whichever name the client asks for. */
SSL *tls_accept(Tls *tls, GError **error);

/* Sets *host to the server name (SNI) that the client asked for; empty if it gave no valid one. */
void tls_server_name(const SSL *ssl, Host *host);

/* Returns a client session, whose handshake succeeds only if the server proves to be `host`. */
SSL *tls_connect(Tls *tls, const Host *host, GError **error);

/* Makes a session from tls_connect() offer HTTP/2 as well as HTTP/1.1. Call it before the
 * handshake. */
void tls_offer_h2(SSL *ssl);

/* Whether a finished handshake, in either direction, agreed on HTTP/2. False if `ssl` is NULL. */
bool tls_chose_h2(const SSL *ssl);
