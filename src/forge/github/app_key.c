#include "forge/github/app_key.h"

#include "base/file.h"
#include "base/json.h"
#include "policy/agents/jwt.h"

#include <fcntl.h>
#include <openssl/pem.h>
#include <sys/stat.h>

enum {
    KEY_BYTES_MAX = 64 * 1024,
    /* GitHub takes ten minutes at most. The margins are for a clock that is off. */
    BACKDATE_SECONDS = 60,
    LIFE_SECONDS = 540,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

static EVP_PKEY *read_key(const char *path, GError **error)
{
    struct stat info;
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode) && (info.st_mode & S_IROTH)) {
        error_set(error, "every user can read the App's key; run: chmod 600 %s", path);
        return NULL;
    }
    g_autoptr(GString) pem = file_read(AT_FDCWD, path, KEY_BYTES_MAX, error);
    if (!pem)
        return NULL;
    g_autoptr(BIO) source = BIO_new_mem_buf(pem->str, (int)pem->len);
    g_autoptr(EVP_PKEY) key = PEM_read_bio_PrivateKey(source, NULL, NULL, "");
    explicit_bzero(pem->str, pem->len);
    if (key && EVP_PKEY_is_a(key, "RSA"))
        return g_steal_pointer(&key);
    error_set(error,
              "%s is not an RSA private key in PEM with no passphrase, as GitHub issues them",
              path);
    return NULL;
}

char *app_key_sign(const char *app_id, const char *key_file, GError **error)
{
    g_autoptr(EVP_PKEY) key = read_key(key_file, error);
    if (!key)
        return NULL;
    json_int_t now = time(NULL);
    g_autoptr(json_t) claims = json_pack("{s:I, s:I, s:s}", "iat", now - BACKDATE_SECONDS, "exp",
                                         now + LIFE_SECONDS, "iss", app_id);
    g_autofree char *text = json_print(claims, false), *payload = jwt_base64(span_of(text)),
                    *header = jwt_base64(span_of("{\"alg\":\"RS256\",\"typ\":\"JWT\"}")),
                    *signed_part = g_strjoin(".", header, payload, NULL);

    size_t len = (size_t)EVP_PKEY_get_size(key);
    g_autofree unsigned char *signature = g_malloc(len);
    g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
    if (EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) != 1 ||
        EVP_DigestSign(context, signature, &len, (unsigned char *)signed_part,
                       strlen(signed_part)) != 1) {
        error_set(error, "cannot sign with the key in %s", key_file);
        return NULL;
    }
    g_autofree char *encoded = jwt_base64((Span){(char *)signature, len});
    return g_strjoin(".", signed_part, encoded, NULL);
}
