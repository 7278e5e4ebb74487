#include "policy/packages/lockfile/catalog.h"

#include "policy/egress/route.h"

extern const char data_registries[];

/* [FOLDER/]PREFIX[*SUFFIX], in lower case. */
typedef struct {
    Span prefix;
    Span suffix;
    bool in_folder;
    bool exact;
    FileKind *kind;
} FileName;

struct Catalog {
    json_t *json; /* all else borrows from it */
    char **skipped_folders;
    GPtrArray *registries; /* of KnownRegistry */
    GPtrArray *redirects;  /* Of KnownRegistry. Each is named for a host, and lists the hosts that
                              redirect to it */
    GPtrArray *kinds;      /* of FileKind */
    /* Of FileName, by the last byte, which rules out most paths of a commit at once. */
    GSList *names[256];
};

static WalkSyntax syntax_named(const char *name)
{
    static const struct {
        const char *name;
        WalkSyntax syntax;
    } syntaxes[] = {
        {"json", walk_json},
        {"toml", walk_toml},
        {"yaml", walk_yaml},
        {"yarn", walk_yarn},
        {"bundler", walk_bundler},
        {"xml", walk_xml},
        {"settings", walk_settings},
        {"ini", walk_ini},
        {"requirements", walk_requirements},
        {"go-sum", walk_go_sum},
        {"gradle", walk_gradle},
        {"ruby", walk_ruby},
        {"bun-binary", walk_bun_binary},
        {"any", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(syntaxes); i++)
        if (g_str_equal(syntaxes[i].name, name))
            return syntaxes[i].syntax;
    g_assert_not_reached();
}

static void kind_free(void *data)
{
    FileKind *kind = data;
    g_strfreev(kind->registries);
    g_strfreev(kind->toolchains);
    g_strfreev(kind->sources);
    g_strfreev(kind->git_sources);
    g_strfreev(kind->source_keys);
    g_strfreev(kind->github_sources);
    g_strfreev(kind->source_types);
    g_strfreev(kind->required);
    g_free(kind);
}

static void add_kind(Catalog *catalog, const json_t *entry)
{
    FileKind *kind = g_new(FileKind, 1);
    const char *packages = json_get_string(entry, "packages");
    *kind = (FileKind){.syntax = syntax_named(json_get_string(entry, "syntax")),
                       .registries = json_to_strv(json_object_get(entry, "registries")),
                       .toolchains = json_to_strv(json_object_get(entry, "toolchains")),
                       .sources = json_to_strv(json_object_get(entry, "sources")),
                       .git_sources = json_to_strv(json_object_get(entry, "git_sources")),
                       .source_keys = json_to_strv(json_object_get(entry, "source_keys")),
                       .github_sources = json_to_strv(json_object_get(entry, "github_sources")),
                       .source_types = json_to_strv(json_object_get(entry, "source_types")),
                       .not_under = json_get_string(entry, "not_under"),
                       .required = json_to_strv(json_object_get(entry, "required")),
                       .git_archives = json_object_get(entry, "git_archives"),
                       .packages = packages ? listing_format_named(packages) : NULL};
    g_ptr_array_add(catalog->kinds, kind);
    const json_t *names = json_object_get(entry, "names");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *text = json_string_value(json_array_get(names, i));
        FileName *name = g_new(FileName, 1);
        *name = (FileName){.suffix = span_of(text),
                           .in_folder = strchr(text, '/') != NULL,
                           .exact = !strchr(text, '*'),
                           .kind = kind};
        span_take(&name->suffix, '*', &name->prefix);
        GSList **list = &catalog->names[(guchar)text[strlen(text) - 1]];
        *list = g_slist_append(*list, name);
    }
}

static void clear_host(void *host)
{
    g_strfreev(((KnownHost *)host)->routes);
}

static void registry_free(void *registry)
{
    g_array_unref(((KnownRegistry *)registry)->hosts);
    g_free(registry);
}

static KnownRegistry *registry_new(const char *name, const json_t *hosts)
{
    KnownRegistry *registry = g_new(KnownRegistry, 1);
    *registry = (KnownRegistry){name, g_array_new(FALSE, FALSE, sizeof(KnownHost))};
    g_array_set_clear_func(registry->hosts, clear_host);
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *entry = json_array_get(hosts, i);
        const json_t *routes = json_object_get(entry, "routes");
        KnownHost host = {registry, json_get_string(entry, "host"),
                          routes ? json_to_strv(routes) : NULL,
                          url_layout_named(json_get_text(entry, "locked"))};
        g_array_append_val(registry->hosts, host);
    }
    return registry;
}

static GPtrArray *registries_from_json(json_t *table)
{
    GPtrArray *registries = g_ptr_array_new_with_free_func(registry_free);
    for (void *at = json_object_iter(table); at; at = json_object_iter_next(table, at))
        g_ptr_array_add(registries,
                        registry_new(json_object_iter_key(at), json_object_iter_value(at)));
    return registries;
}

Catalog *catalog_new(void)
{
    Catalog *catalog = g_new0(Catalog, 1);
    catalog->json = json_parse(span_of(data_registries), NULL);
    catalog->skipped_folders = json_to_strv(json_object_get(catalog->json, "skipped_folders"));
    catalog->registries = registries_from_json(json_object_get(catalog->json, "registries"));
    catalog->redirects = registries_from_json(json_object_get(catalog->json, "redirects"));
    catalog->kinds = g_ptr_array_new_with_free_func(kind_free);

    const json_t *files = json_object_get(catalog->json, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        add_kind(catalog, json_array_get(files, i));
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    for (size_t i = 0; i < G_N_ELEMENTS(catalog->names); i++)
        g_slist_free_full(catalog->names[i], g_free);
    g_ptr_array_unref(catalog->kinds);
    g_ptr_array_unref(catalog->registries);
    g_ptr_array_unref(catalog->redirects);
    g_strfreev(catalog->skipped_folders);
    json_decref(catalog->json);
    g_free(catalog);
}

/* The end of `path`, from the start of the component in which its first `len` bytes end. */
static Span from_component(Span path, size_t len)
{
    const char *slash = memrchr(path.data, '/', len);
    return slash ? span_skip(path, (size_t)(slash - path.data) + 1) : path;
}

static bool name_matches(const FileName *name, Span text)
{
    size_t fixed = name->prefix.len + name->suffix.len;
    return (name->exact ? text.len == fixed : text.len >= fixed) &&
           g_ascii_strncasecmp(text.data, name->prefix.data, name->prefix.len) == 0 &&
           g_ascii_strncasecmp(text.data + text.len - name->suffix.len, name->suffix.data,
                               name->suffix.len) == 0;
}

static bool is_skipped(const Catalog *catalog, Span path)
{
    for (Span folder; span_take(&path, '/', &folder) && path.len > 0;)
        for (char **skipped = catalog->skipped_folders; *skipped; skipped++)
            if (span_is_caseless(folder, *skipped))
                return true;
    return false;
}

const FileKind *catalog_file_kind(const Catalog *catalog, const char *path)
{
    Span whole = span_of(path);
    Span file = from_component(whole, whole.len);
    if (file.len == 0)
        return NULL;
    Span with_folder =
        file.len < whole.len ? from_component(whole, whole.len - file.len - 1) : file;
    for (const GSList *at = catalog->names[(guchar)g_ascii_tolower(path[whole.len - 1])]; at;
         at = at->next) {
        const FileName *name = at->data;
        if (name_matches(name, name->in_folder ? with_folder : file))
            return is_skipped(catalog, whole) ? NULL : name->kind;
    }
    return NULL;
}

const KnownRegistry *catalog_registry(const Catalog *catalog, const char *name)
{
    for (guint i = 0; i < catalog->registries->len; i++)
        if (g_str_equal(((KnownRegistry *)catalog->registries->pdata[i])->name, name))
            return catalog->registries->pdata[i];
    return NULL;
}

static bool serves(const KnownHost *known, const PackageSource *source)
{
    if (!g_str_equal(known->host, source->host.text))
        return false;
    if (!known->routes)
        return true;
    /* A settings file names a registry's folder, while a route describes the files in that
     * folder. */
    g_autofree char *path = span_dup(source->path);
    g_autofree char *inside = g_strconcat(path, "/", NULL);
    for (char **route = known->routes; *route; route++)
        if (route_matches(*route, span_of("GET"), source->path) ||
            route_matches(*route, span_of("GET"), span_of(inside)))
            return true;
    return false;
}

static const KnownHost *find_host(const GPtrArray *registries, const PackageSource *source)
{
    if (source->git || (source->port != PORT_HTTPS && source->port != PORT_HTTP))
        return NULL;
    for (guint i = 0; i < registries->len; i++) {
        const KnownRegistry *registry = registries->pdata[i];
        for (guint j = 0; j < registry->hosts->len; j++)
            if (serves(&g_array_index(registry->hosts, KnownHost, j), source))
                return &g_array_index(registry->hosts, KnownHost, j);
    }
    return NULL;
}

const KnownHost *catalog_host_of(const Catalog *catalog, const PackageSource *source)
{
    return find_host(catalog->registries, source);
}

const char *catalog_redirect_of(const Catalog *catalog, const PackageSource *source)
{
    const KnownHost *from = find_host(catalog->redirects, source);
    return from ? from->registry->name : NULL;
}
