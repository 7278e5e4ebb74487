#include "edge/transport/tls.h"

#include "edge/protocol.h"
#include "edge/transport/system_roots.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

enum {
    READ_AHEAD_BYTES = 64 * 1024 + 512 /* four full records in one system call */
};

static const unsigned char protocols[] = "\x02h2\x08http/1.1";

enum {
    H2_ENTRY_BYTES = 3
};

struct Tls {
    Ca *ca;
    GPtrArray *trusted; /* of X509 */
    SSL_CTX *inner;     /* towards the sandbox */
    SSL_CTX *outer;     /* towards upstream servers */
};

void tls_init_library(void)
{
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL);
}

Tls *tls_new(Ca *ca)
{
    Tls *tls = g_new(Tls, 1);
    *tls = (Tls){ca, g_ptr_array_new()};
    return tls;
}

bool tls_trust(Tls *tls, const char *path, const char *pem, GError **error)
{
    g_autoptr(BIO) text = BIO_new_mem_buf(pem, -1);
    guint before = tls->trusted->len;
    for (X509 *certificate; (certificate = PEM_read_bio_X509_AUX(text, NULL, NULL, ""));)
        g_ptr_array_add(tls->trusted, certificate);
    bool read_all = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
    ERR_clear_error();
    if (!read_all)
        return fail(error, "upstream CA: certificate %u in %s is damaged",
                    tls->trusted->len - before + 1, path);
    return tls->trusted->len > before ||
           fail(error,
                "upstream CA: %s has no PEM certificate; if it is DER, convert it with "
                "`openssl x509 -inform der`",
                path);
}

static SSL_CTX *context_new(const SSL_METHOD *method)
{
    SSL_CTX *context = SSL_CTX_new(method);
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:"
                                           "TLS_CHACHA20_POLY1305_SHA256")) {
        SSL_CTX_free(context);
        return NULL;
    }
    /* Many peers close without an alert. HTTP's own framing shows whether a message is whole. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF |
                                     SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_security_level(context, 2);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_default_read_buffer_len(context, READ_AHEAD_BYTES);
    return context;
}

void tls_server_name(const SSL *ssl, Host *host)
{
    const char *name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    host_parse(span_of(name ? name : ""), host);
}

/* A name that is not allowed gets a certificate too, so that the refusal can be said in HTTP. */
static int choose_certificate(SSL *ssl, void *ca)
{
    Host host;
    tls_server_name(ssl, &host);
    if (!host.text[0])
        host = (Host){"unnamed.invalid"};
    EVP_PKEY *key = NULL;
    X509 *leaf = ca_certify(ca, &host, &key);
    return leaf && SSL_use_cert_and_key(ssl, leaf, key, NULL, 1);
}

static int choose_protocol(SSL *ssl G_GNUC_UNUSED, const unsigned char **chosen, unsigned char *len,
                           const unsigned char *offered, unsigned offered_len,
                           void *data G_GNUC_UNUSED)
{
    int result = SSL_select_next_proto((unsigned char **)chosen, len, protocols,
                                       sizeof protocols - 1, offered, offered_len);
    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

static SSL_CTX *inner_context_new(Ca *ca)
{
    SSL_CTX *context = context_new(TLS_server_method());
    /* The larger curves take ten times as long, to protect a connection that stays in the machine.
     */
    if (!context || !SSL_CTX_set1_groups_list(context, "X25519:P-256")) {
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_cert_cb(context, choose_certificate, ca);
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
    return context;
}

/* As in OpenSSL, roots that cannot be read are roots that are not trusted. */
static void add_operator_roots(SSL_CTX *context)
{
    if (g_getenv(EDGE_ROOTS_FILE))
        SSL_CTX_load_verify_file(context, g_getenv(EDGE_ROOTS_FILE));
    if (g_getenv(EDGE_ROOTS_DIRS))
        SSL_CTX_load_verify_dir(context, g_getenv(EDGE_ROOTS_DIRS));
    ERR_clear_error();
}

static SSL_CTX *outer_context_new(const GPtrArray *trusted)
{
    SSL_CTX *context = context_new(TLS_client_method());
    bool ready = context && system_roots_trust(context) &&
                 SSL_CTX_set_alpn_protos(context, protocols + H2_ENTRY_BYTES,
                                         sizeof protocols - 1 - H2_ENTRY_BYTES) == 0;
    for (guint i = 0; ready && i < trusted->len; i++)
        ready = X509_STORE_add_cert(SSL_CTX_get_cert_store(context), trusted->pdata[i]);
    if (!ready) {
        SSL_CTX_free(context);
        return NULL;
    }
    add_operator_roots(context);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    /* As in curl, what the operator trusts need not be a root. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(context),
                                    X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return context;
}

static SSL *no_session(GError **error)
{
    const char *cause = ERR_reason_error_string(ERR_get_error());
    error_set(error, "cannot set up TLS: %s", cause ? cause : "unknown error");
    return NULL;
}

SSL *tls_accept(Tls *tls, GError **error)
{
    if (!ca_prepare(tls->ca, error))
        return NULL;
    if (!tls->inner)
        tls->inner = inner_context_new(tls->ca);
    SSL *ssl = tls->inner ? SSL_new(tls->inner) : NULL;
    if (!ssl)
        return no_session(error);
    SSL_set_accept_state(ssl);
    return ssl;
}

SSL *tls_connect(Tls *tls, const Host *host, GError **error)
{
    if (!tls->outer)
        tls->outer = outer_context_new(tls->trusted);
    SSL *ssl = tls->outer ? SSL_new(tls->outer) : NULL;
    /* A gateway may have an address, which is no server name (RFC 6066 section 3). */
    bool is_address = g_hostname_is_ip_address(host->text);
    if (!ssl || (!is_address && !SSL_set_tlsext_host_name(ssl, host->text)) ||
        !SSL_set1_host(ssl, host->text)) {
        SSL_free(ssl);
        return no_session(error);
    }
    SSL_set_connect_state(ssl);
    return ssl;
}

void tls_offer_h2(SSL *ssl)
{
    SSL_set_alpn_protos(ssl, protocols, sizeof protocols - 1);
}

bool tls_chose_h2(const SSL *ssl)
{
    const unsigned char *chosen = NULL;
    unsigned len = 0;
    if (ssl)
        SSL_get0_alpn_selected(ssl, &chosen, &len);
    return span_is((Span){(const char *)chosen, len}, "h2");
}
