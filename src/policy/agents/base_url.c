#include "policy/agents/base_url.h"

#include "policy/egress/address.h"
#include "policy/egress/route.h"

#define ALIAS_DOMAIN "postern.invalid"

static uint16_t default_port(const BaseUrl *url)
{
    return url->tls ? PORT_HTTPS : PORT_HTTP;
}

static bool read_authority(Span text, BaseUrl *url)
{
    const char *colon = memrchr(text.data, ':', text.len);
    url->port = default_port(url);
    if (colon && text.data[text.len - 1] != ']') {
        size_t len = (size_t)(colon - text.data);
        if (!host_parse_port(span_skip(text, len + 1), &url->port))
            return false;
        text.len = len;
    }
    /* Servers print this address when they listen on every interface, and Linux treats a connection
     * to it as one to loopback. */
    if (span_is(text, "0.0.0.0"))
        text = span_of("127.0.0.1");
    if ((memchr(text.data, ':', text.len) && text.data[0] != '[') ||
        !address_parse_node(text, &url->node))
        return false;
    Address address;
    url->is_address = address_parse(url->node.text, &address);
    /* RFC 6761 section 6.3 */
    url->is_loopback = url->is_address ? address_class(&address) == ADDRESS_LOOPBACK
                                       : g_str_equal(url->node.text, "localhost") ||
                                             g_str_has_suffix(url->node.text, ".localhost");
    return true;
}

static bool choose_inside(BaseUrl *url)
{
    url->has_alias = !url->tls || url->is_address || url->is_loopback;
    url->inside = (HostPattern){.host = url->node, .port = url->has_alias ? PORT_HTTPS : url->port};
    if (!url->has_alias)
        return true;
    g_autofree char *alias = g_strdup_printf("%s-%u.%s." ALIAS_DOMAIN, url->tls ? "https" : "http",
                                             url->port, url->node.text);
    return host_parse(span_of(g_strdelimit(alias, ":", 'x')), &url->inside.host) == HOST_NAME;
}

static bool read_path(const char *text, BaseUrl *url)
{
    size_t len = strlen(text);
    while (len > 0 && text[len - 1] == '/')
        len--;
    if (len > BASE_URL_PATH_BYTES_MAX)
        return false;
    memcpy(url->path, text, len);
    g_autofree char *route = g_strconcat("GET ", url->path, "/", NULL);
    return !strpbrk(url->path, "*{}\"\\") && route_check(route, NULL);
}

bool base_url_parse(const char *text, BaseUrl *url, GError **error)
{
    g_autofree char *copy = g_strstrip(g_strdup(text));
    *url = (BaseUrl){.tls = g_ascii_strncasecmp(copy, "https://", strlen("https://")) == 0};
    if (!url->tls && g_ascii_strncasecmp(copy, "http://", strlen("http://")) != 0)
        return fail(error, "a base URL must begin with https:// or http://");
    const char *start = strchr(copy, ':') + strlen("://");
    Span authority = {start, strcspn(start, "/")};
    if (strpbrk(start, "?#") || memchr(authority.data, '@', authority.len))
        return fail(error, "a base URL is written into the sandbox, so it may have no login and no "
                           "query; give the credential as the key, or in a header");
    if (!read_authority(authority, url) || !choose_inside(url))
        return fail(error, "the base URL does not have a valid HOST or HOST:PORT");
    return read_path(start + authority.len, url) ||
           fail(error,
                "the base URL's path must be percent-encoded, have no wildcard and no . or .. "
                "segment, and be at most %d bytes",
                BASE_URL_PATH_BYTES_MAX);
}

char *base_url_authority(const BaseUrl *url)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, strchr(url->node.text, ':') ? "[%s]" : "%s", url->node.text);
    if (url->port != default_port(url))
        g_string_append_printf(text, ":%u", url->port);
    return g_string_free(text, FALSE);
}

char *base_url_print(const BaseUrl *url)
{
    g_autofree char *authority = base_url_authority(url);
    return g_strconcat(url->tls ? "https://" : "http://", authority, url->path, NULL);
}

char *base_url_print_inside(const BaseUrl *url)
{
    g_autofree char *authority = host_pattern_print(&url->inside);
    return g_strconcat("https://", authority, url->path, NULL);
}

bool base_url_is_at(const BaseUrl *url, const Host *host, uint16_t port)
{
    return url->inside.port == port && host_equal(&url->inside.host, host);
}
