#include "policy/packages/lockfile/source.h"

#include "policy/packages/lockfile/cut.h"

/* Undoes "\/" of JSON and "\:" of Java properties. */
static bool unescape(Span text, char *out)
{
    if (text.len >= SOURCE_BYTES_MAX)
        return false;
    for (Span piece; span_take(&text, '\\', &piece);) {
        out = mempcpy(out, piece.data, piece.len);
        if (text.len > 0 && !strchr("/:", text.data[0]))
            *out++ = '\\';
    }
    *out = '\0';
    return true;
}

/* Berry writes NAME@npm:VERSION::__archiveUrl=URL, escaped, if the tarball is not where it would
 * look by itself. */
static bool take_archive_url(Span text, char *out)
{
    Span url;
    if (!cut_at(&text, "::__archiveUrl=", &url))
        return false;
    cut_at(&url, "&", &text);
    g_autofree char *plain = g_uri_unescape_segment(url.data, url.data + url.len, NULL);
    return plain && unescape(span_of(plain), out);
}

static bool is_after(const char *text, const char *at, const char *word)
{
    size_t len = strlen(word);
    return (size_t)(at - text) >= len && g_ascii_strncasecmp(at - len, word, len) == 0;
}

/* Returns what follows "://". */
static char *read_scheme(char *text, char *separator, PackageSource *source)
{
    char *start = separator;
    while (start > text && g_ascii_isalpha(start[-1]))
        start--;
    Span scheme = {start, (size_t)(separator - start)};
    bool native = span_is_caseless(scheme, "ssh") || span_is_caseless(scheme, "git");
    bool plain = span_is_caseless(scheme, "http");
    /* To Cargo, "registry+" is an index that is kept in git. */
    source->git = native || is_after(text, start, "git+") || is_after(text, start, "registry+");
    source->port = native ? 0 : plain ? PORT_HTTP : PORT_HTTPS;
    return native || plain || span_is_caseless(scheme, "https") ? separator + 3 : NULL;
}

/* `rest` follows the scheme. A port of 0 stands for SSH or git's own protocol. */
static bool read_location(char *rest, PackageSource *source)
{
    rest[strcspn(rest, " \t\r\n")] = '\0';
    size_t len = strcspn(rest, "/?#");
    /* With an unescaped password, what looks like the host may be a piece of that. */
    if (rest[len] != '/' && strchr(rest + len, '@'))
        return false;
    char *at = memrchr(rest, '@', len);
    char *host = at ? at + 1 : rest;
    char *end = rest + len;
    char *path = end;
    char *colon = memchr(host, ':', (size_t)(end - host));
    if (source->port == 0 && colon) {
        end = colon;
        if (colon + 1 + strspn(colon + 1, G_CSET_DIGITS) != path) {
            path = colon;
            *path = '/';
        }
    }
    uint16_t port = 0;
    if (host_parse_with_port((Span){host, (size_t)(end - host)}, &source->host, &port) != HOST_NAME)
        return false;
    source->port = port ?: source->port ?: PORT_HTTPS;
    source->path = (Span){path, strcspn(path, "?#")};
    /* A single word is the local machine, or the start of a token that has a slash in it. */
    return strchr(source->host.text, '.') != NULL;
}

bool source_parse(Span text, PackageSource *source)
{
    char *copy = source->storage;
    if (!take_archive_url(text, copy) && !unescape(text, copy))
        return false;
    char *separator = strstr(copy, "://");
    char *rest = separator ? read_scheme(copy, separator, source) : strstr(copy, "git@");
    if (!separator) {
        source->git = true;
        source->port = 0;
        /* Not "simple-git@npm:3.0.0". */
        if (rest && rest > copy && rest[-1] != '@' && rest[-1] != '+')
            return false;
    }
    if (!rest || !read_location(rest, source))
        return false;
    if (!separator)
        return source->path.len > 0;

    /* pip writes a revision as "/path@revision". */
    Span path = source->path;
    if (source->git)
        span_take(&path, '@', &source->path);
    path = source->path;
    source->git |= cut_suffix(&path, ".git");
    return true;
}
