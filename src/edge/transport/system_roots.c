#include "edge/transport/system_roots.h"

#include <glib.h>
#include <openssl/err.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_STORE_CTX, X509_STORE_CTX_free)

static bool read_bundle(X509_STORE *store)
{
    ERR_set_mark();
    bool has_read = X509_STORE_load_file(store, X509_get_default_cert_file());
    ERR_pop_to_mark();
    return has_read;
}

/* OpenSSL verifies with each context only once. The parameters hold the host's name. */
static int verify_again(X509_STORE_CTX *first)
{
    g_autoptr(X509_STORE_CTX) second = X509_STORE_CTX_new();
    if (!second ||
        !X509_STORE_CTX_init(second, X509_STORE_CTX_get0_store(first),
                             X509_STORE_CTX_get0_cert(first),
                             X509_STORE_CTX_get0_untrusted(first)) ||
        !X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(second),
                                X509_STORE_CTX_get0_param(first)))
        return 0;
    int is_good = X509_verify_cert(second) > 0;
    X509_STORE_CTX_set_error(first, X509_STORE_CTX_get_error(second));
    return is_good;
}

static int verify(X509_STORE_CTX *chain, void *data)
{
    SSL_CTX *context = data;
    if (X509_verify_cert(chain) > 0)
        return 1;
    /* Later chains get OpenSSL's own check, with the bundle in the store. */
    SSL_CTX_set_cert_verify_callback(context, NULL, NULL);
    return read_bundle(SSL_CTX_get_cert_store(context)) && verify_again(chain);
}

bool system_roots_trust(SSL_CTX *context)
{
    SSL_CTX_set_cert_verify_callback(context, verify, context);
    return SSL_CTX_load_verify_dir(context, X509_get_default_cert_dir());
}
