#include "server/http/site.h"

#include <string.h>

#define HOST "([a-z0-9-]+(?:\\.[a-z0-9-]+)*|\\[[0-9a-f:]+\\])"

static bool is_loopback(const char *host)
{
    return g_regex_match_simple("^((.+\\.)?localhost|127(\\.\\d+){3}|\\[::1\\])$", host, 0, 0);
}

char *site_read_origin(const char *url, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(url, -1);
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(https?)://" HOST ":?((?<=:)[1-9]\\d{0,4}|(?<!:))/?$", lower, G_REGEX_DOLLAR_ENDONLY, 0);
    if (g_strv_length(parts) < 3) {
        error_set(error, "expected a URL with no path");
        return NULL;
    }
    bool is_plain = g_str_equal(parts[1], "http");
    if (is_plain && !is_loopback(parts[2])) {
        error_set(error, "plain HTTP is allowed only on loopback, since it would expose cookies "
                         "and tokens; use https://");
        return NULL;
    }
    const char *port = parts[3] && !g_str_equal(parts[3], is_plain ? "80" : "443") ? parts[3] : "";
    return g_strconcat(parts[1], "://", parts[2], *port ? ":" : "", port, NULL);
}

static bool read_previews(Site *site, const char *pattern, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(pattern, "://*.", 2);
    if (g_strv_length(halves) != 2)
        return fail(error, "expected a wildcard, as in https://*.preview.example.com");
    g_autofree char *url = g_strjoinv("://", halves), *origin = site_read_origin(url, error);
    if (!origin)
        return false;
    const char *authority = strstr(origin, "://") + strlen("://");
    site->preview_scheme = g_strndup(origin, (size_t)(authority - origin));
    site->preview_suffix = g_strconcat(".", authority, NULL);
    g_autofree char *clash =
        site_preview_label(site, site->origin ? strrchr(site->origin, '/') + 1 : "");
    return site->origin ? !clash || fail(error, "the dashboard's host name must not be under the "
                                                "previews' wildcard; use another domain")
                        : fail(error, "this option also needs --public-url");
}

bool site_init(Site *site, const char *listen_url, const char *public_url, const char *preview_url,
               GError **error)
{
    g_autofree char *own =
        g_str_has_prefix(listen_url, "http:") ? site_read_origin(listen_url, NULL) : NULL;
    g_autofree char *usual = own && !public_url ? g_strconcat("http://*.preview.localhost",
                                                              strrchr(listen_url, ':'), NULL)
                                                : NULL;
    site->origin = public_url ? site_read_origin(public_url, error) : g_strdup(own);
    if (public_url && !site->origin)
        return fail_prefix(error, "--public-url: ");
    return !(preview_url ?: usual) || read_previews(site, preview_url ?: usual, error) ||
           fail_prefix(error, "--preview-url: ");
}

void site_clear(Site *site)
{
    g_free(site->origin);
    g_free(site->preview_scheme);
    g_free(site->preview_suffix);
}

char *site_preview_origin(const Site *site, const char *label)
{
    return g_strconcat(site->preview_scheme, label, site->preview_suffix, NULL);
}

/* Cookies ignore ports, so a name under the suffix counts as a preview's on every port. */
char *site_preview_label(const Site *site, const char *host)
{
    if (!site->preview_suffix)
        return NULL;
    g_autofree char *name = g_ascii_strdown(host, (gssize)strcspn(host, ":")),
                    *suffix = g_strndup(site->preview_suffix, strcspn(site->preview_suffix, ":"));
    return g_str_has_suffix(name, suffix) ? g_strndup(name, strlen(name) - strlen(suffix)) : NULL;
}
