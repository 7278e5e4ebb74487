#include "edge/agent/aws_signer.h"

#include "http/target.h"
#include "policy/agents/cloud/identity.h"

enum {
    DIGEST_BYTES = 32,
    DAY_BYTES = 8, /* of YYYYMMDD */
};

struct AwsSigner {
    json_t *settings;
    const Secret *key_id;
    const Secret *secret_key;
    const Secret *session_token; /* or NULL */
    GPtrArray *scrubs;
};

AwsSigner *aws_signer_new(json_t *settings, const GPtrArray *secrets, GError **error)
{
    const Secret *keys[] = {secret_list_find(secrets, AWS_KEY_ID),
                            secret_list_find(secrets, AWS_SECRET_KEY),
                            secret_list_find(secrets, AWS_SESSION_TOKEN)};
    if (!keys[0] || !keys[1]) {
        error_set_internal(error, "the edge is to sign requests for AWS, but was given no keys");
        return NULL;
    }
    AwsSigner *signer = g_new(AwsSigner, 1);
    *signer = (AwsSigner){json_incref(settings), keys[0], keys[1], keys[2], g_ptr_array_new()};
    /* AWS repeats the signed fields when it refuses a signature. */
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && keys[i]; i++)
        g_ptr_array_add(signer->scrubs, scrub_new(secret_reveal(keys[i]), span_of("")));
    return signer;
}

bool aws_signer_is_for(const AwsSigner *signer, const Decision *decision)
{
    return signer && decision->credential &&
           json_member_is(signer->settings, "credential", decision->credential);
}

static bool has_prefix(Span name, const char *prefix)
{
    return span_is_caseless((Span){name.data, MIN(name.len, strlen(prefix))}, prefix);
}

/* The run must not choose these: X-Amz-Target, for one, names an operation. */
static bool is_the_signers_field(Span name)
{
    return span_is_caseless(name, "authorization") || has_prefix(name, "x-amz-");
}

static bool is_signed_field(Span name)
{
    return span_is_caseless(name, "content-type") || has_prefix(name, "x-amz-") ||
           has_prefix(name, "x-amzn-bedrock-");
}

/* Percent-encodes all but the unreserved characters and those in `kept`. */
static void append_encoded(GString *out, Span text, bool decodes_first, const char *kept)
{
    while (text.len > 0) {
        char byte = *text.data;
        if (decodes_first)
            byte = target_take_byte(&text);
        else
            text = span_skip(text, 1);
        if (g_ascii_isalnum(byte) || (byte && (strchr("-._~", byte) || strchr(kept, byte))))
            g_string_append_c(out, byte);
        else
            g_string_append_printf(out, "%%%02X", (guchar)byte);
    }
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void append_query(GString *out, Span query)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    for (Span value; span_take(&query, '&', &value);) {
        Span name;
        if (!span_take(&value, '=', &name))
            continue;
        /* A space sorts before any encoded byte, so the pairs sort by name first. */
        GString *pair = g_string_new(NULL);
        append_encoded(pair, name, true, "");
        append_encoded(g_string_append_c(pair, ' '), value, true, "");
        g_ptr_array_add(pairs, g_string_free(pair, FALSE));
    }
    g_ptr_array_sort(pairs, compare_texts);
    for (guint i = 0; i < pairs->len; i++)
        g_string_append_printf(out, "%s%s", i ? "&" : "", g_strdelimit(pairs->pdata[i], " ", '='));
}

/* Appends the values of the fields called `name`, with each run of white space as one space. */
static void append_values(GString *out, const HttpHead *request, const char *name)
{
    const char *separator = "";
    for (guint i = 0; i < request->fields->len; i++) {
        if (!span_is_caseless(http_field(request, i)->name, name))
            continue;
        g_string_append(out, separator);
        separator = ",";
        Span value = http_trim(http_field(request, i)->value);
        for (size_t at = 0; at < value.len; at++) {
            if (!g_ascii_isspace(value.data[at]))
                g_string_append_c(out, value.data[at]);
            else if (out->str[out->len - 1] != ' ')
                g_string_append_c(out, ' ');
        }
    }
}

/* Appends a line for each signed field to `out`, and their names to `list`. */
static void append_fields(GString *out, const HttpHead *request, GString *list)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup("host"));
    for (guint i = 0; i < request->fields->len; i++) {
        Span name = http_field(request, i)->name;
        if (is_signed_field(name))
            g_ptr_array_add(names, g_ascii_strdown(name.data, (gssize)name.len));
    }
    g_ptr_array_sort(names, compare_texts);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (i > 0 && g_str_equal(name, names->pdata[i - 1]))
            continue;
        g_string_append_printf(list, "%s%s", i ? ";" : "", name);
        g_string_append_printf(out, "%s:", name);
        if (g_str_equal(name, "host"))
            g_string_append_len(out, request->authority.data, (gssize)request->authority.len);
        else
            append_values(out, request, name);
        g_string_append_c(out, '\n');
    }
}

static char *hash(Span bytes)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes.data, bytes.len);
}

/* Returns the hash of what AWS calls the canonical request. The path is encoded a second time. */
static char *hash_request(const HttpHead *request, Span body, GString *signed_names)
{
    g_autoptr(GString) text = g_string_new_len(request->method.data, (gssize)request->method.len);
    append_encoded(g_string_append_c(text, '\n'), target_path(request->target), false, "/");
    append_query(g_string_append_c(text, '\n'), target_query(request->target));
    append_fields(g_string_append_c(text, '\n'), request, signed_names);
    g_autofree char *body_hash = hash(body);
    g_string_append_printf(text, "\n%s\n%s", signed_names->str, body_hash);
    return hash(span_of_string(text));
}

/* The signing key is the secret key, hashed with each part of `scope` in turn. */
static char *sign_text(const Secret *secret_key, Span scope, const char *text)
{
    g_autofree char *first = g_strconcat("AWS4", secret_reveal(secret_key).data, NULL);
    guint8 digest[DIGEST_BYTES];
    Span key = span_of(first);
    for (Span part; span_take(&scope, '/', &part);) {
        g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)key.data, key.len);
        g_hmac_update(hmac, (const guchar *)part.data, (gssize)part.len);
        g_hmac_get_digest(hmac, digest, &(gsize){sizeof digest});
        key = (Span){(const char *)digest, sizeof digest};
    }
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)key.data, key.len, text,
                                     -1);
}

static void add_field(HttpHead *request, Decision *decision, const char *name, const char *value)
{
    Secret *kept = secret_new("", span_of(value));
    g_ptr_array_add(decision->real_values, kept);
    http_head_add(request, span_of(name), secret_reveal(kept));
}

void aws_signer_sign(const AwsSigner *signer, HttpHead *request, Span body, Decision *decision)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    http_head_remove(request, is_the_signers_field);
    add_field(request, decision, "X-Amz-Date", time);
    if (signer->session_token)
        add_field(request, decision, "X-Amz-Security-Token",
                  secret_reveal(signer->session_token).data);

    const json_t *services = json_object_get(signer->settings, "services");
    g_autofree char *scope = g_strdup_printf(
        "%.*s/%s/%s/aws4_request", DAY_BYTES, time, json_get_text(signer->settings, "region"),
        json_get_text(services, decision->destination.host.text));
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree char *request_hash = hash_request(request, body, names);
    g_autofree char *text = g_strjoin("\n", "AWS4-HMAC-SHA256", time, scope, request_hash, NULL);
    g_autofree char *signature = sign_text(signer->secret_key, span_of(scope), text);
    g_autofree char *value =
        g_strdup_printf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                        secret_reveal(signer->key_id).data, scope, names->str, signature);
    add_field(request, decision, "Authorization", value);
    g_ptr_array_extend(decision->scrubs, signer->scrubs, NULL, NULL);
}
