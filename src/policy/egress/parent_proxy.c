#include "policy/egress/parent_proxy.h"

#include "policy/egress/address.h"
#include "policy/egress/host_pattern.h"

enum {
    DEFAULT_PORT = 1080, /* curl's */
    URL_BYTES_MAX = 8 * 1024,
};

static const struct {
    const char *name;
    const char *variables[5];
} schemes[SCHEME_COUNT] = {
    [SCHEME_TLS] = {"https", {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}},
    [SCHEME_HTTP] = {"http", {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}},
    [SCHEME_TCP] = {"tcp", {"all_proxy", "ALL_PROXY"}},
};

static const char *first_set(char **env, const char *const *names)
{
    while (*names && !*(g_environ_getenv(env, *names) ?: ""))
        names++;
    return *names;
}

static bool read_node(char *text, ParentProxy *proxy)
{
    char *colon = strrchr(text, ':');
    proxy->port = DEFAULT_PORT;
    if (colon && !strchr(colon, ']')) {
        *colon = '\0';
        if (!host_parse_port(span_of(colon + 1), &proxy->port))
            return false;
    }
    return (text[0] == '[' || !strchr(text, ':')) &&
           address_parse_node(span_of(text), &proxy->node);
}

static bool read_login(const char *text, ParentProxy *proxy, GPtrArray *logins)
{
    g_autofree char *whole = g_strconcat(text, strchr(text, ':') ? "" : ":", NULL);
    g_autofree char *login = g_uri_unescape_string(whole, NULL);
    if (!login)
        return false;
    /* No variable can have this name, so no credential can. */
    proxy->login = g_strconcat(proxy->variable, " login", NULL);
    if (!secret_list_find(logins, proxy->login))
        g_ptr_array_add(logins, secret_new(proxy->login, span_of(login)));
    return true;
}

/* Returns NULL, or what is wrong with `value` as the end of a sentence about the variable. */
static const char *read_url(const char *value, ParentProxy *proxy, GPtrArray *logins)
{
    g_autofree char *copy = g_strstrip(g_strdup(value));
    char *rest = copy;
    if (strlen(rest) > URL_BYTES_MAX)
        return "is over the limit of 8 KiB";
    if (g_ascii_strncasecmp(rest, "http://", strlen("http://")) == 0)
        rest += strlen("http://");
    else if (strstr(rest, "://"))
        return "is not an http:// proxy, the only kind that is supported (it carries https too)";
    /* The last @ ends the login, so that no part of a password is ever taken for the host. */
    char *at = strrchr(rest, '@');
    if (at) {
        *at = '\0';
        if (!read_login(rest, proxy, logins))
            return "has a bad escape in its login; write % as %25";
        rest = at + 1;
    }
    rest[strcspn(rest, "/")] = '\0';
    return read_node(rest, proxy) ? NULL : "is not http://[USER:PASSWORD@]HOST:PORT";
}

void parent_proxies_read(ParentProxies *proxies, char **env, GPtrArray *logins)
{
    *proxies = (ParentProxies){0};
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++) {
        ParentProxy *proxy = &proxies->by_scheme[scheme];
        proxy->variable = g_strdup(first_set(env, schemes[scheme].variables));
        const char *problem = proxy->variable
                                  ? read_url(g_environ_getenv(env, proxy->variable), proxy, logins)
                                  : NULL;
        if (problem) {
            proxy->problem = g_strdup_printf("$%s %s", proxy->variable, problem);
            proxy->node = (Host){""};
        }
    }
    const char *listed = first_set(env, (const char *[]){"no_proxy", "NO_PROXY", NULL});
    proxies->exceptions = listed ? g_utf8_make_valid(g_environ_getenv(env, listed), -1) : NULL;
}

void parent_proxies_clear(ParentProxies *proxies)
{
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++) {
        g_free(proxies->by_scheme[scheme].variable);
        g_free(proxies->by_scheme[scheme].problem);
        g_free(proxies->by_scheme[scheme].login);
    }
    g_free(proxies->exceptions);
}

/* Whether one entry of NO_PROXY matches. Addresses and ranges never do, since a run has only names.
 * curl ignores "*.name" and "name:port", but they are common and unambiguous. */
static bool excepts(Span entry, const Host *host, uint16_t port)
{
    if (span_is(entry, "*"))
        return true;
    entry = span_skip(entry, span_starts_with(entry, "*.") ? 2 : span_starts_with(entry, "."));
    HostPattern domain = {.subdomains = true};
    return host_parse_with_port(entry, &domain.host, &domain.port) == HOST_NAME &&
           (!domain.port || domain.port == port) &&
           (host_equal(&domain.host, host) || host_pattern_covers(&domain, host));
}

const ParentProxy *parent_proxies_choose(const ParentProxies *proxies, Scheme scheme,
                                         const Host *host, uint16_t port)
{
    if (!proxies->by_scheme[scheme].variable)
        return NULL;
    for (const char *rest = proxies->exceptions ?: ""; *rest; rest += *rest != '\0') {
        Span entry = {rest, strcspn(rest, ", \t\r\n")};
        if (excepts(entry, host, port))
            return NULL;
        rest += entry.len;
    }
    return &proxies->by_scheme[scheme];
}

json_t *parent_proxies_to_json(const ParentProxies *proxies)
{
    g_autoptr(json_t) json = json_object();
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++) {
        const ParentProxy *proxy = &proxies->by_scheme[scheme];
        if (proxy->variable)
            json_object_set_new(json, schemes[scheme].name,
                                json_pack("{s:s, s:s, s:i, s:s*, s:s*}", "variable",
                                          proxy->variable, "host", proxy->node.text, "port",
                                          proxy->port, "login", proxy->login, "problem",
                                          proxy->problem));
    }
    if (json_object_size(json) == 0)
        return NULL;
    if (proxies->exceptions)
        json_object_set_new(json, "except", json_string(proxies->exceptions));
    return g_steal_pointer(&json);
}

bool parent_proxies_from_json(ParentProxies *proxies, json_t *json, GError **error)
{
    *proxies = (ParentProxies){.exceptions = g_strdup(json_get_string(json, "except"))};
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++) {
        json_t *entry = json_object_get(json, schemes[scheme].name);
        const char *variable, *node, *login = NULL, *problem = NULL;
        int port;
        if (!entry)
            continue;
        if (!json_take(entry, error, "{s:s, s:s, s:i, s?s, s?s !}", "variable", &variable, "host",
                       &node, "port", &port, "login", &login, "problem", &problem))
            return false;
        ParentProxy *proxy = &proxies->by_scheme[scheme];
        *proxy = (ParentProxy){g_strdup(variable), g_strdup(problem), .port = (uint16_t)port,
                               .login = g_strdup(login)};
        g_strlcpy(proxy->node.text, node, sizeof proxy->node.text);
    }
    return true;
}
