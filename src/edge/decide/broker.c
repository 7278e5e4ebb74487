#include "edge/decide/broker.h"

#include "http/head.h"
#include "http/target.h"

enum {
    NAME_MAX_BYTES = 64,
    SCHEME_BYTES_MAX = 16,
    /* Some services take a key in either half of Basic authentication, so the other half must be
     * too short to be one, or an e-mail address. */
    BASIC_OTHER_BYTES_MAX = 31,
};

static void credential_free(void *data)
{
    Credential *credential = data;
    scrub_free(credential->scrub);
    g_free(credential);
}

static bool check_value(const char *name, const Secret *secret, GError **error)
{
    if (!secret)
        return fail(error, "the credential %s has no value", name);
    Span value = secret_reveal(secret);
    if (value.len < SCRUB_SECRET_BYTES_MIN || value.len > SECRET_BYTES_MAX)
        return fail(error, "the credential %s must have %d to %d bytes to be brokered", name,
                    SCRUB_SECRET_BYTES_MIN, SECRET_BYTES_MAX);
    bool clean = http_trim(value).len == value.len;
    for (size_t i = 0; i < value.len; i++)
        clean &= !g_ascii_iscntrl(value.data[i]);
    return clean || fail(error,
                         "the credential %s has a line break, a control character or a space at "
                         "one end, which no HTTP field can carry; remove it",
                         name);
}

GPtrArray *broker_credentials(const Egress *egress, const GPtrArray *secrets, GError **error)
{
    g_autoptr(GPtrArray) credentials = g_ptr_array_new_with_free_func(credential_free);
    const EgressBinding *binding;
    for (unsigned i = 0; (binding = egress_binding(egress, i)); i++) {
        const Secret *secret = secret_list_find(secrets, binding->name);
        if (!check_value(binding->name, secret, error))
            return NULL;
        Credential *credential = g_new(Credential, 1);
        *credential = (Credential){binding, secret,
                                   scrub_new(secret_reveal(secret), span_of(binding->placeholder))};
        g_ptr_array_add(credentials, credential);
    }
    return g_steal_pointer(&credentials);
}

Scrub *broker_scrub_for_field(const Secret *secret)
{
    /* A server would repeat the token, and not the scheme before it. */
    const char *value = secret_reveal(secret).data, *space = strrchr(value, ' ');
    Span token = span_of(space && strlen(space + 1) >= SCRUB_SECRET_BYTES_MIN ? space + 1 : value);
    return token.len >= SCRUB_SECRET_BYTES_MIN ? scrub_new(token, span_of("")) : NULL;
}

/* Servers differ over letter case and over '-' and '_', so those are left out of comparisons. */
static bool is_credential_name(Span name, const char *const *whole_names)
{
    static const char *const endings[] = {
        "apikey",    "apitoken",    "apisecret",    "authkey",       "authtoken",
        "accesskey", "accesstoken", "privatetoken", "securitytoken", "subscriptionkey",
    };
    char letters[NAME_MAX_BYTES];
    size_t len = 0;
    while (name.len > 0 && len < sizeof letters) {
        char byte = target_take_byte(&name);
        if (g_ascii_isalnum(byte))
            letters[len++] = g_ascii_tolower(byte);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (len >= ending && memcmp(letters + len - ending, endings[i], ending) == 0)
            return true;
    }
    return http_name_in((Span){letters, len}, whole_names);
}

bool broker_is_credential_field(Span name)
{
    static const char *const names[] = {
        "authorization", "xauthorization",     "cookie",       "token",
        "xtoken",        "jobtoken",           "deploytoken",  "circletoken",
        "xvaulttoken",   "cfaigauthorization", "heliconeauth", NULL,
    };
    if (!is_credential_name(name, names))
        return false;
    /* An object store keeps x-amz-meta-* and its like, for anyone to read back. */
    g_autofree char *lower = g_ascii_strdown(name.data, (gssize)name.len);
    return !strstr(lower, "-meta-");
}

bool broker_is_credential_parameter(Span escaped_name)
{
    static const char *const names[] = {
        "key",      "token",        "auth",           "authorization",   "password", "oauthtoken",
        "jobtoken", "clientsecret", "xamzcredential", "xgoogcredential", NULL,
    };
    return is_credential_name(escaped_name, names);
}

static Secret *join(Span before, Span middle, Span after)
{
    size_t len = before.len + middle.len + after.len;
    char *text = g_malloc(len);
    mempcpy(mempcpy(mempcpy(text, before.data, before.len), middle.data, middle.len), after.data,
            after.len);
    Secret *joined = secret_new("", (Span){text, len});
    explicit_bzero(text, len);
    g_free(text);
    return joined;
}

/* What the sandbox has for this credential. */
static const char *value_inside(const Credential *credential)
{
    const char *placeholder = credential->binding->placeholder;
    return g_str_equal(placeholder, EGRESS_EXPOSED) ? secret_reveal(credential->secret).data
                                                    : placeholder;
}

/* USER:PASSWORD with the real value, where the placeholder is one half or the whole. */
static Secret *substitute_pair(const Credential *credential, Span pair)
{
    const char *placeholder = value_inside(credential);
    Span real = secret_reveal(credential->secret);
    Span none = span_of("");
    if (span_is(pair, placeholder))
        return join(none, real, none);
    Span user;
    Span password = pair;
    if (!span_take(&password, ':', &user))
        return NULL;
    if (span_is(user, placeholder) && password.len <= BASIC_OTHER_BYTES_MAX)
        return join(none, real, span_skip(pair, user.len));
    if (span_is(password, placeholder) &&
        (user.len <= BASIC_OTHER_BYTES_MAX || memchr(user.data, '@', user.len)))
        return join((Span){pair.data, user.len + 1}, real, none);
    return NULL;
}

static Secret *substitute_basic(const Credential *credential, Span encoded)
{
    g_autofree char *text = span_dup(encoded);
    gsize len = 0;
    g_autofree char *pair = (char *)g_base64_decode(text, &len);
    g_autoptr(Secret) real_pair = substitute_pair(credential, (Span){pair, len});
    if (!real_pair)
        return NULL;
    Span plain = secret_reveal(real_pair);
    g_autofree char *recoded = g_base64_encode((const guchar *)plain.data, plain.len);
    Secret *value = join(span_of("Basic "), span_of(recoded), span_of(""));
    explicit_bzero(recoded, strlen(recoded));
    return value;
}

Secret *broker_substitute(const Credential *credential, Span value)
{
    const char *placeholder = value_inside(credential);
    Span real = secret_reveal(credential->secret);
    if (span_is(value, placeholder))
        return secret_new("", real);
    Span scheme;
    Span rest = value;
    if (!span_take(&rest, ' ', &scheme) || scheme.len > SCHEME_BYTES_MAX || !http_is_token(scheme))
        return NULL;
    rest = http_trim(rest);
    if (span_is(rest, placeholder))
        return join((Span){scheme.data, scheme.len + 1}, real, span_of(""));
    return span_is_caseless(scheme, "basic") ? substitute_basic(credential, rest) : NULL;
}
