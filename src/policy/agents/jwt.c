#include "policy/agents/jwt.h"

#include "policy/egress/egress.h"

enum {
    PLACEHOLDER_SECONDS = 366 * 24 * 60 * 60
};

static json_t *claims_of(const char *token)
{
    g_auto(GStrv) parts = g_strsplit(token, ".", 4);
    if (g_strv_length(parts) != 3)
        return NULL;
    g_strdelimit(g_strdelimit(parts[1], "-", '+'), "_", '/');
    g_autofree char *padded = g_strconcat(parts[1], "===" + (strlen(parts[1]) + 3) % 4, NULL);
    gsize len = 0;
    g_autofree char *text = (char *)g_base64_decode(padded, &len);
    return json_parse((Span){text, len}, NULL);
}

gint64 jwt_expiry(const char *token)
{
    g_autoptr(json_t) claims = claims_of(token);
    return (gint64)CLAMP(json_number_value(json_object_get(claims, "exp")), 0, G_MAXUINT32);
}

char *jwt_base64(Span bytes)
{
    char *encoded = g_base64_encode((const guchar *)bytes.data, bytes.len);
    return g_strdelimit(g_strdelimit(g_strdelimit(encoded, "+", '-'), "/", '_'), "=", '\0');
}

static json_t *pick(const json_t *claims, const json_t *kept)
{
    json_t *picked = json_object();
    for (size_t i = 0; i < json_array_size(kept); i++) {
        const char *name = json_string_value(json_array_get(kept, i));
        json_object_set(picked, name, json_object_get(claims, name));
    }
    return picked;
}

char *jwt_make_placeholder(const char *token, const json_t *kept)
{
    g_autoptr(json_t) real = claims_of(token);
    g_autoptr(json_t) claims = pick(real, kept);
    const char *name;
    json_t *group;
    json_object_foreach (real, name, group) {
        g_autoptr(json_t) picked = pick(group, kept);
        if (json_object_size(picked) > 0)
            json_object_set(claims, name, picked);
    }
    json_object_set_new(claims, "exp",
                        json_integer(g_get_real_time() / G_USEC_PER_SEC + PLACEHOLDER_SECONDS));
    g_autofree char *text = json_print(claims, false);
    g_autofree char *header = jwt_base64(span_of("{\"alg\":\"HS256\",\"typ\":\"JWT\"}"));
    g_autofree char *payload = jwt_base64(span_of(text));
    g_autofree char *shape = jwt_base64(span_of("thirty-three bytes of signature.."));
    g_autofree char *signature = egress_make_placeholder(span_of(shape));
    return g_strjoin(".", header, payload, signature, NULL);
}
