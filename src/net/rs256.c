#include "net/rs256.h"

#include "policy/agents/jwt.h"

#include <openssl/pem.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

char *rs256_sign(Span pem, const json_t *claims)
{
    g_autoptr(BIO) source = BIO_new_mem_buf(pem.data, (int)pem.len);
    g_autoptr(EVP_PKEY) key = PEM_read_bio_PrivateKey(source, NULL, NULL, "");
    if (!key || !EVP_PKEY_is_a(key, "RSA"))
        return NULL;
    g_autofree char *text = json_print(claims, false), *payload = jwt_base64(span_of(text)),
                    *header = jwt_base64(span_of("{\"alg\":\"RS256\",\"typ\":\"JWT\"}")),
                    *signed_part = g_strjoin(".", header, payload, NULL);

    size_t len = (size_t)EVP_PKEY_get_size(key);
    g_autofree unsigned char *signature = g_malloc(len);
    g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
    if (EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) != 1 ||
        EVP_DigestSign(context, signature, &len, (unsigned char *)signed_part,
                       strlen(signed_part)) != 1)
        return NULL;
    g_autofree char *encoded = jwt_base64((Span){(char *)signature, len});
    return g_strjoin(".", signed_part, encoded, NULL);
}
