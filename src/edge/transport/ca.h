/* The certificate authority that sandboxes trust, and nothing else does. All keys are P-256. */
#pragma once

#include "base/error.h"
#include "http/host.h"

#include <openssl/x509.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)

/* Makes the key and the certificate in `dir`, unless another process has got there first. */
bool ca_create(const char *dir, GError **error);

typedef struct Ca Ca;

/* Reads the files. They are parsed when the first certificate is asked for. */
Ca *ca_open(const char *dir, GError **error);
void ca_free(Ca *ca);

/* Parses them, if that has not been done. */
bool ca_prepare(Ca *ca, GError **error);

/* After ca_prepare(): a server certificate and its key, both borrowed; NULL on failure. */
X509 *ca_certify(Ca *ca, const Host *host, EVP_PKEY **key);
