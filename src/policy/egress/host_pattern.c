#include "policy/egress/host_pattern.h"

#include "base/text.h"
#include "policy/egress/address.h"

static bool explain(const char *text, const char *authority, HostKind kind, GError **error)
{
    g_autofree char *shown = text_safe(text, TEXT_ONE_LINE);
    Address address;
    if (kind == HOST_ADDRESS || address_parse(authority, &address))
        return fail(error,
                    "\"%s\" is an address, and a run reaches hosts by name only; choose a name, "
                    "allow that, and add --connect-to NAME:PORT:ADDRESS:PORT",
                    shown);
    if (!g_str_is_ascii(authority))
        return fail(error, "\"%s\" is not ASCII; write the name in its xn-- form", shown);
    if (strchr(authority, '*'))
        return fail(error, "\"%s\": a wildcard stands only at the front, as in *.example.com",
                    shown);
    if (strpbrk(authority, ", "))
        return fail(error, "\"%s\" is not one host; give each host by itself", shown);
    return fail(error, "\"%s\" is not HOST or HOST:PORT, with a port from 1 to 65535", shown);
}

bool host_pattern_parse(const char *text, HostPattern *pattern, GError **error)
{
    g_autofree char *copy = g_strstrip(g_ascii_strdown(text, -1));
    char *authority = copy;
    uint16_t default_port = g_str_has_prefix(copy, "http://") ? PORT_HTTP : PORT_HTTPS;
    if (strchr(copy, '@'))
        return fail(error, "a host cannot have a user or a password; give the part after the @");
    if (default_port == PORT_HTTP || g_str_has_prefix(copy, "https://"))
        authority = strchr(copy, ':') + strlen("://");
    else if (strstr(copy, "://"))
        return fail(error, "only http://, https://, tls:// and tcp:// can be allowed");
    char *path = authority + strcspn(authority, "/?#");
    bool has_path = *path && !g_str_equal(path, "/");
    *path = '\0';

    pattern->subdomains = g_str_has_prefix(authority, "*.");
    Span name = span_skip(span_of(authority), pattern->subdomains ? 2 : 0);
    HostKind kind = host_parse_with_port(name, &pattern->host, &pattern->port);
    if (kind != HOST_NAME)
        return explain(copy, authority, kind, error);
    if (pattern->port == 0)
        pattern->port = default_port;
    if (g_str_equal(pattern->host.text, "localhost"))
        return fail(error,
                    "inside a run, localhost is the sandbox itself; for a port of this machine, "
                    "use --host-port PORT");
    if (has_path) {
        g_autofree char *whole = host_pattern_print(pattern);
        return fail(error,
                    "a URL's path would not narrow the rule; for the whole host, give %s\n"
                    "to narrow it, put a method first, as in \"GET %s/v1/**\"",
                    whole, whole);
    }
    return true;
}

char *host_pattern_print(const HostPattern *pattern)
{
    const char *star = pattern->subdomains ? "*." : "";
    return pattern->port == PORT_HTTPS
               ? g_strconcat(star, pattern->host.text, NULL)
               : g_strdup_printf("%s%s:%u", star, pattern->host.text, pattern->port);
}

bool host_pattern_covers(const HostPattern *pattern, const Host *host)
{
    if (!pattern->subdomains)
        return host_equal(&pattern->host, host);
    size_t len = strlen(host->text);
    size_t parent_len = strlen(pattern->host.text);
    return len > parent_len && host->text[len - parent_len - 1] == '.' &&
           g_str_equal(host->text + len - parent_len, pattern->host.text);
}
