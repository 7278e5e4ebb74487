#include "policy/packages/url_layout.h"

#include "http/target.h"
#include "policy/packages/lockfile/cut.h"

enum {
    PATH_BYTES_MAX = 1024,
    WHEEL_TAGS_BYTES_MAX = 160,
    TILE_BYTES_MAX = 24,
};

struct UrlLayout {
    const char *name;
    UrlLayoutResult (*read)(Span path, Package *package); /* `path` is unescaped, with no first / */
};

static UrlLayoutResult whole(Package *package, Ecosystem ecosystem, Span name)
{
    return package_set(package, ecosystem, name, (Span){0}) ? URL_LAYOUT_PACKAGE
                                                            : URL_LAYOUT_UNKNOWN;
}

static UrlLayoutResult release(Package *package, Ecosystem ecosystem, Span name, Span version)
{
    return version.len > 0 && package_set(package, ecosystem, name, version) ? URL_LAYOUT_PACKAGE
                                                                             : URL_LAYOUT_UNKNOWN;
}

/* Removes "NAME-" from the front of *file, and returns whether it was there. */
static bool cut_name(Span *file, Span name)
{
    if (file->len <= name.len || !span_same((Span){file->data, name.len}, name))
        return false;
    *file = span_skip(*file, name.len);
    return cut_prefix(file, "-");
}

/* NAME, NAME/VERSION or NAME/-/BASE-VERSION.tgz, where NAME is [@SCOPE/]BASE. */
static UrlLayoutResult read_npm(Span path, Package *package)
{
    Span rest = path;
    Span base;
    if (span_starts_with(path, "@"))
        span_take(&rest, '/', &base);
    if (!span_take(&rest, '/', &base))
        return URL_LAYOUT_UNKNOWN;
    Span name = {path.data, (size_t)(base.data - path.data) + base.len};
    if (name.len == path.len)
        return whole(package, ECOSYSTEM_NPM, name);
    if (cut_prefix(&rest, "-/") && !(cut_name(&rest, base) && cut_suffix(&rest, ".tgz")))
        return URL_LAYOUT_UNKNOWN;
    return release(package, ECOSYSTEM_NPM, name, rest);
}

/* The Cargo Book, "Index Format". */
static UrlLayoutResult read_cargo_index(Span path, Package *package)
{
    if (span_is(path, "config.json"))
        return URL_LAYOUT_COMMON;
    Span folder = path;
    Span name;
    if (!cut_at_last(&folder, '/', &name) || !whole(package, ECOSYSTEM_CARGO, name))
        return URL_LAYOUT_UNKNOWN;
    const char *lower = package->name;
    g_autofree char *expected = name.len <= 2 ? g_strdup_printf("%zu/%s", name.len, lower)
                                : name.len == 3
                                    ? g_strdup_printf("3/%.1s/%s", lower, lower)
                                    : g_strdup_printf("%.2s/%.2s/%s", lower, lower + 2, lower);
    return span_is(path, expected) ? URL_LAYOUT_PACKAGE : URL_LAYOUT_UNKNOWN;
}

/* crates/NAME/VERSION/download or crates/NAME/NAME-VERSION.crate */
static UrlLayoutResult read_cargo_files(Span path, Package *package)
{
    Span name;
    if (!cut_prefix(&path, "crates/") || !span_take(&path, '/', &name) ||
        !(cut_suffix(&path, "/download") || (cut_name(&path, name) && cut_suffix(&path, ".crate"))))
        return URL_LAYOUT_UNKNOWN;
    return release(package, ECOSYSTEM_CARGO, name, path);
}

/* simple/NAME/ (PEP 503), or pypi/NAME[/VERSION]/json */
static UrlLayoutResult read_pypi_index(Span path, Package *package)
{
    Span version = {0};
    if (cut_prefix(&path, "simple/"))
        cut_suffix(&path, "/");
    else if (cut_prefix(&path, "pypi/") && cut_suffix(&path, "/json"))
        cut_at(&path, "/", &version);
    else
        return URL_LAYOUT_UNKNOWN;
    /* Installers ask for the normalised name. Other spellings are refused, since there are enough
     * of them to encode a message to the outside. */
    return package_set(package, ECOSYSTEM_PYPI, path, version) && span_is(path, package->name)
               ? URL_LAYOUT_PACKAGE
               : URL_LAYOUT_UNKNOWN;
}

static bool cut_digest(Span *path, size_t digits)
{
    Span part;
    if (!span_take(path, '/', &part) || part.len != digits)
        return false;
    for (size_t i = 0; i < part.len; i++)
        if (!g_ascii_isxdigit(part.data[i]))
            return false;
    return true;
}

/* packages/DI/GE/ST/FILE, for a wheel, its metadata (PEP 658) or a source archive. */
static UrlLayoutResult read_pypi_files(Span path, Package *package)
{
    if (!cut_prefix(&path, "packages/") || !cut_digest(&path, 2) || !cut_digest(&path, 2) ||
        !cut_digest(&path, 60))
        return URL_LAYOUT_UNKNOWN;
    Span version, tags;
    cut_suffix(&path, ".metadata");
    bool known = false;
    if (cut_suffix(&path, ".whl"))
        known = cut_at(&path, "-", &version) && cut_at(&version, "-", &tags) &&
                tags.len <= WHEEL_TAGS_BYTES_MAX && cut_is_word(tags, "-_.");
    else if (cut_suffix(&path, ".tar.gz") || cut_suffix(&path, ".zip") ||
             cut_suffix(&path, ".tar.bz2"))
        known = cut_at_last(&path, '-', &version);
    return known ? release(package, ECOSYSTEM_PYPI, path, version) : URL_LAYOUT_UNKNOWN;
}

/* Go writes a capital as "!" and the small letter. */
static bool unescape_capitals(Span text, GString *out)
{
    for (size_t i = 0; i < text.len; i++) {
        bool capital = text.data[i] == '!' && i + 1 < text.len && g_ascii_islower(text.data[i + 1]);
        if (g_ascii_isupper(text.data[i]))
            return false;
        g_string_append_c(out, capital ? g_ascii_toupper(text.data[++i]) : text.data[i]);
    }
    return true;
}

static UrlLayoutResult go_module(Package *package, Span module, Span version, const char *file)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) number = g_string_new(NULL);
    if (!unescape_capitals(module, name) || !unescape_capitals(version, number) ||
        strchr(number->str, '/'))
        return URL_LAYOUT_UNKNOWN;
    if (!file)
        return whole(package, ECOSYSTEM_GO, span_of_string(name));
    return release(package, ECOSYSTEM_GO, span_of_string(name),
                   span_of_string(g_string_append(number, file)));
}

/* The Go Modules Reference, "Checksum database". */
static UrlLayoutResult read_go_sums(Span path, Package *package)
{
    Span version;
    if (cut_prefix(&path, "lookup/"))
        return cut_at(&path, "@", &version) ? go_module(package, path, version, "/go.mod")
                                            : URL_LAYOUT_UNKNOWN;
    if (span_is(path, "latest") || span_is(path, "supported"))
        return URL_LAYOUT_COMMON;
    if (!cut_prefix(&path, "tile/8/") || path.len > TILE_BYTES_MAX)
        return URL_LAYOUT_UNKNOWN;
    for (size_t i = 0; i < path.len; i++)
        if (!g_ascii_isdigit(path.data[i]) && !strchr("/x.p", path.data[i]))
            return URL_LAYOUT_UNKNOWN;
    return URL_LAYOUT_COMMON;
}

/* The Go Modules Reference, "GOPROXY protocol". */
static UrlLayoutResult read_go_proxy(Span path, Package *package)
{
    Span version;
    if (cut_prefix(&path, "sumdb/sum.golang.org/"))
        return read_go_sums(path, package);
    if (cut_suffix(&path, "/@latest") || cut_suffix(&path, "/@v/list"))
        return go_module(package, path, (Span){0}, NULL);
    if (!cut_at(&path, "/@v/", &version))
        return URL_LAYOUT_UNKNOWN;
    if (cut_suffix(&version, ".zip"))
        return go_module(package, path, version, "");
    return cut_suffix(&version, ".mod") || cut_suffix(&version, ".info")
               ? go_module(package, path, version, "/go.mod")
               : URL_LAYOUT_UNKNOWN;
}

static const UrlLayout layouts[] = {
    {"npm", read_npm},
    {"cargo-index", read_cargo_index},
    {"cargo-files", read_cargo_files},
    {"pypi-index", read_pypi_index},
    {"pypi-files", read_pypi_files},
    {"go-proxy", read_go_proxy},
    {"go-sums", read_go_sums},
    {"redirects", NULL}, /* a host reached only by a registry's redirects */
};

const UrlLayout *url_layout_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (g_str_equal(layouts[i].name, name))
            return &layouts[i];
    return NULL;
}

const char *url_layout_name(const UrlLayout *layout)
{
    return layout->name;
}

UrlLayoutResult url_layout_read(const UrlLayout *layout, Span path, Package *package)
{
    if (!layout->read || path.len > PATH_BYTES_MAX || !cut_prefix(&path, "/"))
        return URL_LAYOUT_UNKNOWN;
    char plain[PATH_BYTES_MAX];
    size_t len = 0;
    while (path.len > 0) {
        bool escaped = path.data[0] == '%';
        char byte = target_take_byte(&path);
        /* Installers escape no other characters. */
        if (!byte || (escaped && !strchr("/@+!", byte)))
            return URL_LAYOUT_UNKNOWN;
        plain[len++] = byte;
    }
    return layout->read((Span){plain, len}, package);
}
