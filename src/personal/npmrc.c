#include "personal/npmrc.h"

#include "base/file.h"
#include "base/scrub.h"
#include "personal/tokens.h"

#include <fcntl.h>

#define ORIGIN "~/.npmrc"
#define DEFAULT_REGISTRY "https://registry.npmjs.org/"
/* ${NAME}, or ${NAME?} for a variable that may be unset. */
#define REFERENCE "\\$\\{([^${}?]+)(\\?)?\\}"

typedef struct {
    PrivateRegistries *registries;
    const Egress *egress;
    json_t *settings; /* maps each key to its last value, with references to variables as written */
} Npmrc;

static bool is_quoted(const char *text)
{
    size_t len = strlen(text);
    return len >= 2 && strchr("\"'", text[0]) && text[len - 1] == text[0];
}

/* Returns a key or a value of an INI file without its quotes, or without a comment after it. */
static char *read_word(Span raw)
{
    g_autofree char *text = g_strstrip(span_dup(raw));
    if (is_quoted(text))
        return g_strndup(text + 1, strlen(text) - 2);
    GString *word = g_string_new(NULL);
    for (const char *at = text; *at && !strchr(";#", *at); at++) {
        at += at[0] == '\\' && at[1] && strchr(";#\\", at[1]);
        g_string_append_c(word, *at);
    }
    return g_strchomp(g_string_free(word, FALSE));
}

static gboolean append_variable(const GMatchInfo *match, GString *result, void *unset)
{
    g_autofree char *name = g_match_info_fetch(match, 1), *optional = g_match_info_fetch(match, 2);
    const char *value = g_getenv(name);
    g_string_append(result, value ?: "");
    if (!value && !(optional && *optional))
        *(char **)unset = g_steal_pointer(&name);
    return *(char **)unset != NULL;
}

/* Returns `text` with the values of the variables that it names. If one is not set, notes that and
 * returns NULL. */
static char *expand(const Npmrc *npmrc, const char *text)
{
    g_autoptr(GRegex) reference = g_regex_new(REFERENCE, G_REGEX_RAW, 0, NULL);
    g_autofree char *unset = NULL;
    g_autofree char *result =
        g_regex_replace_eval(reference, text, -1, 0, 0, append_variable, &unset, NULL);
    if (unset)
        policy_note(npmrc->registries->left, "a line of " ORIGIN " ($%s is not set)", unset);
    return unset || !result ? NULL : g_strstrip(g_steal_pointer(&result));
}

static void read_settings(const Npmrc *npmrc, Span rest)
{
    for (Span line, name; span_take(&rest, '\n', &line);) {
        g_autofree char *written = span_take(&line, '=', &name) ? read_word(name) : NULL;
        /* The lines after "[name]" belong to that section, and npm uses no section. */
        if (written && written[0] == '[')
            return;
        g_autofree char *key = written && *written ? expand(npmrc, written) : NULL;
        g_autofree char *value = read_word(line);
        if (key)
            json_object_set_new(npmrc->settings, key, json_string(value));
    }
}

/* Returns the expanded value of the key `prefix` + `name`, or NULL. */
static char *look_up(const Npmrc *npmrc, const char *prefix, const char *name)
{
    g_autofree char *key = g_strconcat(prefix, name, NULL);
    const char *value = json_get_string(npmrc->settings, key);
    return value ? expand(npmrc, value) : NULL;
}

/* Returns NULL if the decoded text has a NUL. */
static char *decode(const char *base64)
{
    gsize len = 0;
    g_autofree char *bytes = (char *)g_base64_decode(base64, &len);
    return len > 0 && !memchr(bytes, '\0', len) ? g_strndup(bytes, len) : NULL;
}

/* Returns the USER:PASSWORD of the keys that begin with `prefix`, or NULL. */
static char *find_password(const Npmrc *npmrc, const char *prefix)
{
    g_autofree char *pair = look_up(npmrc, prefix, "_auth");
    if (pair)
        return decode(pair);
    g_autofree char *user = look_up(npmrc, prefix, "username");
    g_autofree char *encoded = look_up(npmrc, prefix, "_password");
    g_autofree char *password = user && encoded ? decode(encoded) : NULL;
    return password ? g_strconcat(user, ":", password, NULL) : NULL;
}

/* Returns NAME if the token is written as ${NAME}. A repository's .npmrc often has the same line,
 * which takes precedence, so the sandbox needs the placeholder in that variable too. */
static char *find_alias(const Npmrc *npmrc, const char *prefix)
{
    g_autofree char *key = g_strconcat(prefix, "_authToken", NULL);
    const char *written = json_get_text(npmrc->settings, key);
    return g_regex_match_simple("^\\$\\{\\w+\\??\\}$", written, G_REGEX_RAW, 0)
               ? g_strndup(written + 2, strcspn(written + 2, "?}"))
               : NULL;
}

static void leave_out(const Npmrc *npmrc, const char *place, const char *reason)
{
    policy_note(npmrc->registries->left, "the registry %.*s of " ORIGIN " (%s)",
                (int)strcspn(place, "/"), place, reason);
}

/* `place` is HOST[:PORT][/PATH]. Returns NULL after noting why the registry cannot be used. */
static PrivateRegistry *add_registry(const Npmrc *npmrc, const char *place)
{
    g_autofree char *authority = g_strndup(place, strcspn(place, "/"));
    g_autoptr(GError) error = NULL;
    PrivateRegistry *registry = NULL;
    if (!host_pattern_parse(authority, &(HostPattern){0}, NULL))
        leave_out(npmrc, place, "a run reaches only other machines, by name");
    else if (token_may_be_in(place + strlen(authority)))
        leave_out(npmrc, place, "its URL may hold a token");
    else if (!(registry =
                   private_registries_add(npmrc->registries, place, ORIGIN, npmrc->egress, &error)))
        leave_out(npmrc, place, error->message);
    return registry;
}

static bool can_be_brokered(const char *login)
{
    bool is_plain = true;
    for (const char *at = login; *at; at++)
        is_plain &= !g_ascii_iscntrl(*at);
    return is_plain && strlen(login) >= SCRUB_SECRET_BYTES_MIN && strlen(login) <= SECRET_BYTES_MAX;
}

/* Adds the login that the keys which begin with `prefix` give to the registry at `place`. */
static void add_login(const Npmrc *npmrc, const char *prefix, const char *place)
{
    g_autofree char *token = look_up(npmrc, prefix, "_authToken");
    bool is_token = token && *token;
    g_autofree char *login = is_token ? g_steal_pointer(&token) : find_password(npmrc, prefix);
    if (login && !can_be_brokered(login)) {
        leave_out(npmrc, place, "its login is too short, too long or not text");
        return;
    }
    PrivateRegistry *registry = login ? add_registry(npmrc, place) : NULL;
    if (!registry)
        return;
    g_autofree char *name = g_strdup_printf("NPMRC_LOGIN_%u", npmrc->registries->list->len);
    registry->login = secret_new(name, span_of(login));
    registry->npmrc_key = g_strconcat("//", registry->target, registry->path,
                                      is_token ? "/:_authToken" : "/:_auth", NULL);
    registry->alias = is_token ? find_alias(npmrc, prefix) : NULL;
}

/* Returns what follows "SCHEME://" and any "USER:PASSWORD@" in `url`. */
static const char *place_of(const char *url)
{
    const char *place = strstr(url, "://") ? strstr(url, "://") + strlen("://") : url;
    const char *at = memrchr(place, '@', strcspn(place, "/"));
    return at ? at + 1 : place;
}

/* Adds `registry=URL` or `@scope:registry=URL`. The line stays even if the registry cannot be
 * reached, or npm would fetch a public package that has the private one's name. */
static void add_registry_line(const Npmrc *npmrc, const char *key)
{
    g_autofree char *url = look_up(npmrc, "", key);
    if (!url || !*url || strpbrk(url, "\r\n"))
        return;
    const char *place = place_of(url);
    bool is_https = g_ascii_strncasecmp(url, "https://", strlen("https://")) == 0;
    if (place > url && place[-1] == '@')
        leave_out(npmrc, place, "the login in its URL is not brokered; give it as _auth");
    else if (!is_https)
        leave_out(npmrc, place, "it does not use HTTPS");
    else
        add_registry(npmrc, place);
    size_t authority_len = strcspn(place, "/?");
    size_t shown = token_may_be_in(place + authority_len) ? authority_len : strlen(place);
    g_string_append_printf(npmrc->registries->npmrc, "%s=%s://%.*s\n", key,
                           is_https ? "https" : "http", (int)shown, place);
}

/* A login's key is "//HOST/PATH/:NAME". Just "NAME" is an older form, for the default registry. */
static void add_logins(const Npmrc *npmrc, json_t *prefixes)
{
    const char *prefix;
    json_t *unused;
    json_object_foreach (prefixes, prefix, unused) {
        g_autofree char *url =
            *prefix ? g_strndup(prefix + 2, strlen(prefix) - 3) : look_up(npmrc, "", "registry");
        if (*prefix || url || !json_object_get(npmrc->settings, "registry"))
            add_login(npmrc, prefix, place_of(url ?: DEFAULT_REGISTRY));
    }
}

static void add_settings(const Npmrc *npmrc)
{
    static const char *const login_names[] = {"_authToken", "_auth", "username",
                                              "_password",  "email", NULL};
    g_autoptr(json_t) prefixes = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (npmrc->settings, key, value) {
        const char *name = strrchr(key, ':') ? strrchr(key, ':') + 1 : key;
        bool is_for_host = g_str_has_prefix(key, "//") && name > key;
        g_autofree char *prefix = g_strndup(key, (size_t)(name - key));
        if (g_str_equal(name, "registry") && (name == key || key[0] == '@'))
            add_registry_line(npmrc, key);
        else if ((name == key || is_for_host) && g_strv_contains(login_names, name))
            json_object_set_new(prefixes, prefix, json_true());
        else if (g_str_equal(key, "always-auth") && g_str_equal(json_string_value(value), "true"))
            g_string_append(npmrc->registries->npmrc, "always-auth=true\n");
        else if (!g_str_equal(name, "always-auth") && !g_str_equal(key, "prefix"))
            policy_note(npmrc->registries->left, "other settings of " ORIGIN);
    }
    add_logins(npmrc, prefixes);
}

void npmrc_parse(PrivateRegistries *registries, const Egress *egress, Span text)
{
    g_autoptr(json_t) settings = json_object();
    Npmrc npmrc = {registries, egress, settings};
    read_settings(&npmrc, span_without_bom(text));
    add_settings(&npmrc);
}

void npmrc_find_registries(PrivateRegistries *registries, const Policy *policy)
{
    g_autofree char *path =
        g_strdup(g_getenv("NPM_CONFIG_USERCONFIG") ?: g_getenv("npm_config_userconfig"))
            ?: g_build_filename(g_get_home_dir(), ".npmrc", NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    if (config_number(policy->config, KEY_REGISTRIES) != CONFIG_REGISTRIES_OPEN) {
        policy_note(registries->left, ORIGIN " (registries are not open)");
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = file_read(AT_FDCWD, path, NPMRC_BYTES_MAX, &error);
    if (!text) {
        policy_note(registries->left, ORIGIN " (%s)", error->message);
        return;
    }
    npmrc_parse(registries, policy->egress, span_of_string(text));
}
