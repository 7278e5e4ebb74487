#include "edge/transport/ca.h"

#include "base/fd.h"
#include "base/file.h"
#include "edge/protocol.h"

#include <fcntl.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <sys/file.h>

enum {
    CA_DAYS = 30 * 365,
    LEAF_DAYS = 365,
    CLOCK_SLACK_DAYS = 2,
    LEAVES_MAX = 256,
};

struct Ca {
    char *dir;
    GString *certificate_pem;
    GString *key_pem;
    X509 *certificate;
    EVP_PKEY *key;
    EVP_PKEY *leaf_key; /* one for all hosts, for this run alone */
    GHashTable *leaves;
};

typedef struct {
    int nid;
    const char *value;
} Extension;

typedef struct {
    const char *name;
    EVP_PKEY *key;
    int days;
    const Extension *extensions; /* ends with a zero */
} Subject;

static bool add_extensions(X509 *certificate, X509 *issuer, const Extension *extension)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (; extension->nid; extension++) {
        X509_EXTENSION *made =
            X509V3_EXT_nconf_nid(NULL, &context, extension->nid, extension->value);
        bool added = made && X509_add_ext(certificate, made, -1);
        X509_EXTENSION_free(made);
        if (!added)
            return false;
    }
    return true;
}

/* Without an `issuer`, it signs itself. */
static X509 *issue(const Subject *subject, X509 *issuer, EVP_PKEY *issuer_key)
{
    g_autoptr(X509) made = X509_new();
    uint64_t serial = 0;
    if (!issuer)
        issuer = made;
    bool done =
        made && subject->key && RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
        X509_set_version(made, X509_VERSION_3) &&
        ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial | 1) &&
        X509_time_adj_ex(X509_getm_notBefore(made), -CLOCK_SLACK_DAYS, 0, NULL) &&
        X509_time_adj_ex(X509_getm_notAfter(made), subject->days, 0, NULL) &&
        X509_NAME_add_entry_by_NID(X509_get_subject_name(made), NID_commonName, MBSTRING_ASC,
                                   (const unsigned char *)subject->name, -1, -1, 0) &&
        X509_set_issuer_name(made, X509_get_subject_name(issuer)) &&
        X509_set_pubkey(made, subject->key) && add_extensions(made, issuer, subject->extensions) &&
        X509_sign(made, issuer_key, EVP_sha256());
    return done ? g_steal_pointer(&made) : NULL;
}

static bool save(const char *dir, const char *name, BIO *pem, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    char *text = NULL;
    long len = BIO_get_mem_data(pem, &text);
    return file_replace(path, (Span){text, (size_t)len}, true, error);
}

bool ca_create(const char *dir, GError **error)
{
    if (!file_make_dirs(dir, error))
        return false;
    AUTO_CLOSE int dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0 || flock(dir_fd, LOCK_EX) < 0)
        return fail_errno(error, "cannot lock %s", dir);
    if (faccessat(dir_fd, EDGE_CA_CERTIFICATE, F_OK, 0) == 0)
        return true;

    static const Extension extensions[] = {
        {NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
        {NID_key_usage, "critical,keyCertSign,cRLSign"},
        {NID_subject_key_identifier, "hash"},
        {0},
    };
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autoptr(X509) certificate =
        issue(&(Subject){"Postern sandbox CA", key, CA_DAYS, extensions}, NULL, key);
    g_autoptr(BIO) key_pem = BIO_new(BIO_s_secmem());
    g_autoptr(BIO) certificate_pem = BIO_new(BIO_s_mem());
    if (!certificate || !PEM_write_bio_PrivateKey(key_pem, key, NULL, NULL, 0, NULL, NULL) ||
        !PEM_write_bio_X509(certificate_pem, certificate))
        return fail(error, "OpenSSL could not make a P-256 certificate");
    /* The certificate comes last: whoever sees it, without the lock, can count on the key. */
    return save(dir, EDGE_CA_KEY, key_pem, error) &&
           save(dir, EDGE_CA_CERTIFICATE, certificate_pem, error);
}

static bool fail_damaged(const char *dir, GError **error)
{
    return fail(error,
                "the certificate authority in %s is damaged; remove that directory, and "
                "the next run makes a new one",
                dir);
}

static GString *read_pem(const char *dir, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) pem = file_read(AT_FDCWD, path, EDGE_PEM_BYTES_MAX, &cause);
    if (pem && strstr(pem->str, "-----END "))
        return g_steal_pointer(&pem);
    if (pem || cause->code == ENOENT)
        fail_damaged(dir, error);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

Ca *ca_open(const char *dir, GError **error)
{
    g_autoptr(GString) certificate = read_pem(dir, EDGE_CA_CERTIFICATE, error);
    GString *key = certificate ? read_pem(dir, EDGE_CA_KEY, error) : NULL;
    if (!key)
        return NULL;
    Ca *ca = g_new(Ca, 1);
    *ca = (Ca){
        .dir = g_strdup(dir),
        .certificate_pem = g_steal_pointer(&certificate),
        .key_pem = key,
        .leaves = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)X509_free),
    };
    return ca;
}

void ca_free(Ca *ca)
{
    g_hash_table_unref(ca->leaves);
    EVP_PKEY_free(ca->leaf_key);
    EVP_PKEY_free(ca->key);
    X509_free(ca->certificate);
    g_string_free(ca->key_pem, TRUE);
    g_string_free(ca->certificate_pem, TRUE);
    g_free(ca->dir);
    g_free(ca);
}

bool ca_prepare(Ca *ca, GError **error)
{
    if (ca->leaf_key)
        return true;
    g_autoptr(BIO) certificate = BIO_new_mem_buf(ca->certificate_pem->str, -1);
    g_autoptr(BIO) key = BIO_new_mem_buf(ca->key_pem->str, -1);
    ca->certificate = PEM_read_bio_X509(certificate, NULL, NULL, NULL);
    ca->key = PEM_read_bio_PrivateKey(key, NULL, NULL, "");
    if (!ca->certificate || !ca->key || !X509_check_private_key(ca->certificate, ca->key))
        return fail_damaged(ca->dir, error);
    ca->leaf_key = EVP_EC_gen("P-256");
    return ca->leaf_key || fail(error, "OpenSSL could not make a P-256 key");
}

X509 *ca_certify(Ca *ca, const Host *host, EVP_PKEY **key)
{
    *key = ca->leaf_key;
    X509 *leaf = g_hash_table_lookup(ca->leaves, host->text);
    if (leaf)
        return leaf;

    g_autofree char *alternative_name = g_strconcat("DNS:", host->text, NULL);
    const Extension extensions[] = {
        {NID_basic_constraints, "critical,CA:FALSE"},
        {NID_key_usage, "critical,digitalSignature"},
        {NID_ext_key_usage, "serverAuth"},
        {NID_subject_key_identifier, "hash"},
        {NID_authority_key_identifier, "keyid:always"},
        {NID_subject_alt_name, alternative_name},
        {0},
    };
    const char *name = strlen(host->text) <= ub_common_name ? host->text : "Postern sandbox host";
    leaf = issue(&(Subject){name, *key, LEAF_DAYS, extensions}, ca->certificate, ca->key);
    if (g_hash_table_size(ca->leaves) == LEAVES_MAX)
        g_hash_table_remove_all(ca->leaves);
    if (leaf)
        g_hash_table_insert(ca->leaves, g_strdup(host->text), leaf);
    return leaf;
}
