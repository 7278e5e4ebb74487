#include "policy/packages/lockfile/scan.h"

#include "policy/egress/host_pattern.h"
#include "policy/egress/route.h"
#include "policy/packages/locked.h"
#include "policy/packages/lockfile/cut.h"
#include "policy/packages/lockfile/document.h"

typedef struct {
    RegistryHost *host;
    char *path; /* without ".git" */
    char *name; /* in LockfileScan.repositories, which owns it */
} GitRepository;

typedef struct {
    LockfileScan *scan;
    const Catalog *catalog;
    const FileKind *kind;
    const char *origin;
    Listing listing;
    bool lists;             /* the file's packages are being listed */
    bool whole;             /* a value that a complete file must have has been seen */
    bool too_many;          /* the limit on hosts has been passed */
    const char *source_key; /* the position of the last key that was read as a URL */
    const char *git_table;  /* the position of the last table whose type is git */
    /* Of GitRepository. Their routes are added only once the whole file has been read, since a
     * route cannot be taken back after an error. */
    GArray *repositories;
} Reading;

static void registry_free(void *data)
{
    g_free(((NeededRegistry *)data)->origin);
    g_free(data);
}

static void host_free(void *data)
{
    RegistryHost *host = data;
    g_free(host->target);
    g_strfreev(host->routes);
    g_free(host->origin);
    g_free(host);
}

static void clear_repository(void *repository)
{
    g_free(((GitRepository *)repository)->path);
}

static int compare_names(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strcmp(a, b);
}

void lockfile_scan_init(LockfileScan *scan, bool with_packages)
{
    *scan = (LockfileScan){g_ptr_array_new_with_free_func(registry_free),
                           g_ptr_array_new_with_free_func(host_free),
                           with_packages ? g_string_new(NULL) : NULL,
                           g_tree_new_full(compare_names, NULL, g_free, NULL)};
}

void lockfile_scan_clear(LockfileScan *scan)
{
    g_ptr_array_unref(scan->registries);
    g_ptr_array_unref(scan->hosts);
    g_tree_unref(scan->repositories);
    if (scan->packages)
        g_string_free(scan->packages, TRUE);
}

static void need_registry(const Reading *reading, const KnownRegistry *registry)
{
    GPtrArray *needed = reading->scan->registries;
    for (guint i = 0; i < needed->len; i++)
        if (((NeededRegistry *)needed->pdata[i])->registry == registry)
            return;
    NeededRegistry entry = {registry, g_strdup(reading->origin)};
    g_ptr_array_add(needed, g_memdup2(&entry, sizeof entry));
}

/* Returns the entry for `target`, which is added if need be, or NULL past the limit on hosts. */
static RegistryHost *need_host(Reading *reading, const char *target)
{
    GPtrArray *hosts = reading->scan->hosts;
    for (guint i = 0; i < hosts->len; i++)
        if (g_str_equal(((RegistryHost *)hosts->pdata[i])->target, target))
            return hosts->pdata[i];
    reading->too_many |= hosts->len == REGISTRIES_OTHER_HOSTS_MAX;
    if (reading->too_many)
        return NULL;
    RegistryHost entry = {g_strdup(target), NULL, g_strdup(reading->origin)};
    g_ptr_array_add(hosts, g_memdup2(&entry, sizeof entry));
    return hosts->pdata[hosts->len - 1];
}

static void need_repository(Reading *reading, RegistryHost *host, Span path)
{
    GTree *known = reading->scan->repositories;
    g_autofree char *name = g_strdup_printf("%s%.*s", host->target, (int)path.len, path.data);
    if (reading->repositories->len == REGISTRIES_GIT_REPOSITORIES_MAX || g_tree_lookup(known, name))
        return;
    GitRepository repository = {host, span_dup(path), g_steal_pointer(&name)};
    g_tree_insert(known, repository.name, host);
    g_array_append_val(reading->repositories, repository);
}

static void need_other(Reading *reading, const PackageSource *source)
{
    g_autofree char *target =
        host_pattern_print(&(HostPattern){.host = source->host, .port = source->port});
    RegistryHost *host = need_host(reading, target);
    const char *redirect = catalog_redirect_of(reading->catalog, source);
    if (redirect)
        need_host(reading, redirect);
    if (!host || !source->git)
        return;
    Span path = source->path;
    cut_suffix(&path, "/");
    cut_suffix(&path, ".git");
    /* No braces, which a route would take for a pattern. */
    if (cut_is_word(path, "/-_.~+%"))
        need_repository(reading, host, path);
    const char *archives = json_get_string(reading->kind->git_archives, target);
    if (archives)
        need_host(reading, archives);
}

static void need_known(Reading *reading, const KnownHost *known, const PackageSource *source)
{
    need_registry(reading, known->registry);
    Package package;
    if (reading->lists && known->layout &&
        url_layout_read(known->layout, source->path, &package) == URL_LAYOUT_PACKAGE &&
        *package.version)
        locked_print(reading->listing.lines, &package);
}

static bool is_at_any(const Walk *walk, char **patterns)
{
    for (; *patterns; patterns++)
        if (walk_is_at(walk, *patterns))
            return true;
    return false;
}

static bool is_under(const Walk *walk, const char *key)
{
    for (unsigned i = 0; key && i < walk->depth; i++)
        if (span_is(walk->keys[i], key))
            return true;
    return false;
}

static void need_source(Reading *reading, Span text, bool git)
{
    PackageSource source;
    if (span_is(text, LISTING_CRATES_IO) || !source_parse(text, &source))
        return;
    source.git |= git;
    const KnownHost *known = catalog_host_of(reading->catalog, &source);
    if (known)
        need_known(reading, known, &source);
    else
        need_other(reading, &source);
}

/* [github:]OWNER/NAME[#REVISION] */
static void need_github(Reading *reading, Span text)
{
    Span name, revision;
    cut_prefix(&text, "github:");
    cut_at(&text, "#", &revision);
    if (text.len > SOURCE_BYTES_MAX || !cut_at(&text, "/", &name) || !cut_is_word(text, "-_") ||
        !cut_is_word(name, "-_."))
        return;
    g_autofree char *url = g_strdup_printf("https://github.com/%.*s/%.*s", (int)text.len, text.data,
                                           (int)name.len, name.data);
    need_source(reading, span_of(url), true);
}

/* Identifies the table that holds the current value, by the position of its key in the file. */
static const char *table_of(const Walk *walk)
{
    return walk->depth >= 2 ? walk->keys[walk->depth - 2].data : NULL;
}

static void visit(Walk *walk, Span value)
{
    Reading *reading = walk->data;
    const FileKind *kind = reading->kind;
    if (!reading->whole)
        reading->whole = is_at_any(walk, kind->required);
    if (reading->lists)
        kind->packages(&reading->listing, walk, value);
    if (is_at_any(walk, kind->github_sources))
        need_github(reading, value);
    if (is_at_any(walk, kind->source_types) && (span_is(value, "git") || span_is(value, "vcs")))
        reading->git_table = table_of(walk);

    if (is_at_any(walk, kind->source_keys)) {
        /* Once, however many values lie under it. */
        if (walk->keys[1].data != reading->source_key)
            need_source(reading, walk->keys[1], false);
        reading->source_key = walk->keys[1].data;
        return;
    }
    /* Every other way to write a source has a colon, and few other values do. */
    if (value.len == 0 || !memchr(value.data, ':', MIN(value.len, SOURCE_BYTES_MAX)) ||
        is_under(walk, kind->not_under))
        return;
    if (is_at_any(walk, kind->git_sources))
        need_source(reading, value, true);
    else if (is_at_any(walk, kind->sources))
        need_source(reading, value, reading->git_table && reading->git_table == table_of(walk));
}

static void finish(Walk *walk)
{
    listing_finish(&((Reading *)walk->data)->listing);
}

/* gitprotocol-http(5). Forges answer with and without ".git", and tools use both. */
static void allow_fetching(const GitRepository *repository)
{
    RegistryHost *host = repository->host;
    guint count = host->routes ? g_strv_length(host->routes) : 0;
    g_autofree char *bare = g_strdup_printf("POST %s/git-upload-pack", repository->path);
    g_autofree char *full = g_strdup_printf("POST %s.git/git-upload-pack", repository->path);
    if (count == 2 + 2 * REGISTRIES_GIT_REPOSITORIES_MAX || !route_check(bare, NULL) ||
        !route_check(full, NULL))
        return;
    const char *routes[] = {"GET /**", "HEAD /**", bare, full, NULL};
    host->routes = g_renew(char *, host->routes, count + G_N_ELEMENTS(routes));
    for (size_t i = count > 0 ? 2 : 0; i < G_N_ELEMENTS(routes); i++)
        host->routes[count++] = g_strdup(routes[i]);
}

static bool read_values(Reading *reading, Span contents, GError **error)
{
    if (contents.len > REGISTRIES_FILE_BYTES_MAX)
        return fail(error, "the file is over the limit of %d MiB", REGISTRIES_FILE_BYTES_MAX >> 20);
    for (char **name = reading->kind->registries; *name; name++)
        need_registry(reading, catalog_registry(reading->catalog, *name));
    bool locked = reading->scan->packages != NULL;
    for (char **name = reading->kind->toolchains; *name && !locked; name++)
        need_registry(reading, catalog_registry(reading->catalog, *name));
    Walk walk = {.visit = visit, .data = reading};
    if (!document_walk(contents, reading->kind->syntax, &walk, finish, error))
        return false;
    if (reading->too_many)
        return fail(error, "with this file, the repository names more than %d hosts",
                    REGISTRIES_OTHER_HOSTS_MAX);
    return reading->whole ||
           fail(error, "the file is incomplete, or does not have the format that its name implies");
}

bool lockfile_scan_read(LockfileScan *scan, const Catalog *catalog, const FileKind *kind,
                        const char *origin, Span contents, GError **error)
{
    g_autoptr(GArray) repositories = g_array_new(FALSE, FALSE, sizeof(GitRepository));
    g_array_set_clear_func(repositories, clear_repository);
    Reading reading = {.scan = scan,
                       .catalog = catalog,
                       .kind = kind,
                       .origin = origin,
                       .listing = {scan->packages},
                       .lists = scan->packages && kind->packages,
                       .whole = !kind->required[0],
                       .repositories = repositories};
    guint registries = scan->registries->len;
    guint hosts = scan->hosts->len;
    size_t packages = scan->packages ? scan->packages->len : 0;
    if (!read_values(&reading, contents, error)) {
        g_ptr_array_set_size(scan->registries, (gint)registries);
        g_ptr_array_set_size(scan->hosts, (gint)hosts);
        for (guint i = 0; i < repositories->len; i++)
            g_tree_remove(scan->repositories, g_array_index(repositories, GitRepository, i).name);
        if (scan->packages)
            g_string_truncate(scan->packages, packages);
        return false;
    }
    for (guint i = 0; i < repositories->len; i++)
        allow_fetching(&g_array_index(repositories, GitRepository, i));
    return true;
}
