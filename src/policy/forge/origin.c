#include "policy/forge/origin.h"

#include "http/host.h"

enum {
    REMOTE_BYTES_MAX = 2048
};

/* Spaces are common in Azure's project names. Other escapes could hide a separator. */
static bool is_plain_segment(const char *segment)
{
    if (!*segment || g_str_equal(segment, ".") || g_str_equal(segment, ".."))
        return false;
    for (const char *at = segment; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr("-._~+", *at) && !g_str_has_prefix(at, "%20"))
            return false;
    return true;
}

static char *plain_path(const char *text)
{
    g_autoptr(GString) path = g_string_new(text + strspn(text, "/"));
    while (g_str_has_suffix(path->str, "/"))
        g_string_truncate(path, path->len - 1);
    g_auto(GStrv) segments = g_strsplit(path->str, "/", -1);
    for (char **segment = segments; *segment; segment++)
        if (!is_plain_segment(*segment))
            return NULL;
    return path->len > 0 ? g_strdup(path->str) : NULL;
}

static bool is_network_scheme(Span scheme)
{
    static const char *const known[] = {"https", "http", "ssh", "git", "git+ssh", "ssh+git"};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (span_is_caseless(scheme, known[i]))
            return true;
    return false;
}

char *origin_https_url(const char *remote)
{
    Span scheme = {remote, strcspn(remote, ":/")};
    const char *after = remote + scheme.len;
    if (strlen(remote) > REMOTE_BYTES_MAX || *after != ':' || after[1] == ':')
        return NULL;
    Span authority = scheme; /* [user@]host:path */
    if (g_str_has_prefix(after, "://")) {
        if (!is_network_scheme(scheme))
            return NULL;
        authority = (Span){after + 3, strcspn(after + 3, "/")};
    }
    const char *end = authority.data + authority.len;
    const char *at = memrchr(authority.data, '@', authority.len);
    if (at)
        authority = span_skip(authority, (size_t)(at + 1 - authority.data));

    Host host;
    uint16_t port;
    g_autofree char *path = *end ? plain_path(end + 1) : NULL;
    if (!path || host_parse_with_port(authority, &host, &port) != HOST_NAME ||
        g_str_equal(host.text, "localhost"))
        return NULL;
    /* The port of another protocol says nothing of where HTTPS is. */
    return span_is_caseless(scheme, "https") && port && port != PORT_HTTPS
               ? g_strdup_printf("https://%s:%u/%s", host.text, port, path)
               : g_strdup_printf("https://%s/%s", host.text, path);
}
