/* The certificate authority (CA) with which the edge stands in for TLS servers. It signs a
 * certificate for each host that a program in the sandbox connects to. Sandboxes trust this CA, and
 * nothing else does; its key never enters one. tls.c calls this, and so do the selftest's servers.
 * All keys are P-256. */
#pragma once

#include "base/error.h"
#include "http/host.h"

#include <openssl/x509.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)

/* Makes the CA's key and certificate in `dir`, unless they are there already. Several processes may
 * call it at once. */
bool ca_create(const char *dir, GError **error);

typedef struct Ca Ca;

/* Reads the CA's files from `dir`, without parsing them, which would slow every run's start. */
Ca *ca_open(const char *dir, GError **error);
void ca_free(Ca *ca);

/* Parses the CA's files, and makes the one key that all server certificates share. Later calls do
 * nothing. */
bool ca_prepare(Ca *ca, GError **error);

/* Returns a server certificate for `host`, and sets *key to its private key. Both are borrowed.
 * NULL on failure. ca_prepare() must have succeeded. */
X509 *ca_certify(Ca *ca, const Host *host, EVP_PKEY **key);
