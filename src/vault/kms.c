#include "vault/kms.h"

#include "net/https.h"
#include "policy/config/config.h"

enum {
    TRIES = 3,
    REQUEST_SECONDS = 30,
    REPLY_BYTES_MAX = 64 * 1024,
};

static const char *domain_of(const char *partition)
{
    static const struct {
        const char *partition;
        const char *domain;
    } others[] = {
        {"aws-cn", "amazonaws.com.cn"},  {"aws-eusc", "amazonaws.eu"},
        {"aws-iso", "c2s.ic.gov"},       {"aws-iso-b", "sc2s.sgov.gov"},
        {"aws-iso-e", "cloud.adc-e.uk"}, {"aws-iso-f", "csp.hci.ic.gov"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_equal(partition, others[i].partition))
            return others[i].domain;
    return "amazonaws.com";
}

static HttpsReply post(const NetSettings *net, const char *arn, const char *action,
                       const char *body)
{
    g_auto(GStrv) parts = g_strsplit(arn, ":", 5);
    Host host;
    g_snprintf(host.text, sizeof host.text, "kms.%s.%s", parts[3], domain_of(parts[1]));
    const char *session = g_getenv("AWS_SESSION_TOKEN") ?: "";
    g_autofree char *url = g_strconcat("https://", host.text, "/", NULL),
                    *scheme = g_strconcat("aws:amz:", parts[3], ":kms", NULL),
                    *target = g_strconcat("X-Amz-Target: TrentService.", action, NULL),
                    *token = g_strconcat("X-Amz-Security-Token: ", session, NULL);
    const char *fields[] = {target, "Content-Type: application/x-amz-json-1.1",
                            *session ? token : NULL, NULL};
    HttpsSigning signing = {scheme, g_getenv("AWS_ACCESS_KEY_ID"),
                            g_getenv("AWS_SECRET_ACCESS_KEY")};
    return https_send(net, &(HttpsRequest){&host, PORT_HTTPS, "POST", url, fields, body,
                                           REQUEST_SECONDS, REPLY_BYTES_MAX, true, &signing});
}

/* A refusal's "message" is never shown, since it may quote the request with its session token. */
static const char *fault_of(const HttpsReply *reply)
{
    return json_get_string(reply->body, "__type") ?: "no reason is given";
}

static bool may_recover(const HttpsReply *reply)
{
    return reply->status == 0 || reply->status >= 500 ||
           strstr(fault_of(reply), "ThrottlingException");
}

/* Sends `action` to KMS, and returns the string `member` of the reply. Takes ownership of
 * `request`. Neither Encrypt nor Decrypt changes anything, so each may be retried. */
static char *call(const NetSettings *net, const char *arn, const char *action, json_t *request,
                  const char *member, GError **error)
{
    g_autofree char *body = json_print(request, false);
    json_decref(request);
    if (!config_is_kms_arn(arn)) {
        error_set(error, "the secret store is damaged: it names a key that is neither a local key "
                         "nor the ARN of a KMS key");
        return NULL;
    }
    if (!*(g_getenv("AWS_ACCESS_KEY_ID") ?: "") || !*(g_getenv("AWS_SECRET_ACCESS_KEY") ?: "")) {
        error_set(error,
                  "KMS needs $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY; see `aws configure "
                  "export-credentials`");
        return NULL;
    }
    g_auto(HttpsReply) reply = post(net, arn, action, body);
    for (gulong tries = 1; tries < TRIES && may_recover(&reply); tries++) {
        g_usleep(tries * G_USEC_PER_SEC / 4);
        https_reply_clear(&reply);
        reply = post(net, arn, action, body);
    }
    if (reply.status == 200 && json_get_string(reply.body, member))
        return g_strdup(json_get_string(reply.body, member));
    if (reply.status == 0)
        error_set(error, "no answer came from KMS: %s", reply.problem);
    else
        error_set(error, "KMS answered %ld: %.80s", reply.status, fault_of(&reply));
    return NULL;
}

char *kms_wrap(const NetSettings *net, const char *arn, json_t *context, const SealKey *key,
               GError **error)
{
    g_autofree char *plain = g_base64_encode(key->bytes, sizeof key->bytes);
    return call(net, arn, "Encrypt",
                json_pack("{s:s, s:s, s:O}", "KeyId", arn, "Plaintext", plain, "EncryptionContext",
                          context),
                "CiphertextBlob", error);
}

/* An alias may point at another key by now, so it is not sent. KMS finds the key from the
 * ciphertext. */
bool kms_unwrap(const NetSettings *net, const char *arn, json_t *context, const char *wrapped,
                SealKey *key, GError **error)
{
    g_autofree char *plain =
        call(net, arn, "Decrypt",
             json_pack("{s:s*, s:s, s:O}", "KeyId", strstr(arn, ":alias/") ? NULL : arn,
                       "CiphertextBlob", wrapped, "EncryptionContext", context),
             "Plaintext", error);
    gsize len = 0;
    guchar *decoded = plain ? g_base64_decode(plain, &len) : NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_take(decoded, len);
    return plain &&
           (seal_key_from(key, bytes) || fail(error, "KMS answered, but did not send a valid key"));
}
