#include "policy/packages/registries.h"

#include "base/text.h"
#include "policy/packages/lockfile/scan.h"

enum {
    DAMAGE_WARNINGS_MAX = 10
};

struct Registries {
    RegistriesMode mode;
    Catalog *catalog;
    LockfileScan scan;
    unsigned damaged;
    GPtrArray *warnings;
};

Registries *registries_new(RegistriesMode mode)
{
    Registries *registries = g_new(Registries, 1);
    *registries = (Registries){
        .mode = mode, .catalog = catalog_new(), .warnings = g_ptr_array_new_with_free_func(g_free)};
    lockfile_scan_init(&registries->scan, mode == REGISTRIES_LOCKED);
    return registries;
}

void registries_free(Registries *registries)
{
    if (!registries)
        return;
    lockfile_scan_clear(&registries->scan);
    catalog_free(registries->catalog);
    g_ptr_array_unref(registries->warnings);
    g_free(registries);
}

RegistriesMode registries_mode(const Registries *registries)
{
    return registries->mode;
}

bool registries_wants(const Registries *registries, const char *path)
{
    return registries->mode != REGISTRIES_NONE && catalog_file_kind(registries->catalog, path);
}

void registries_read(Registries *registries, const char *path, Span contents)
{
    if (!registries_wants(registries, path))
        return;
    const FileKind *kind = catalog_file_kind(registries->catalog, path);
    g_autofree char *origin = text_safe(path, TEXT_ONE_LINE);
    g_autoptr(GError) error = NULL;
    if (!lockfile_scan_read(&registries->scan, registries->catalog, kind, origin, contents,
                            &error) &&
        ++registries->damaged <= DAMAGE_WARNINGS_MAX)
        g_ptr_array_add(
            registries->warnings,
            g_strdup_printf("%s allows no registry or package: %s", origin, error->message));
}

json_t *registries_describe_hosts(const Registries *registries)
{
    json_t *hosts = json_array();
    for (guint i = 0; i < registries->scan.hosts->len; i++) {
        const RegistryHost *host = registries->scan.hosts->pdata[i];
        json_t *routes = host->routes ? json_from_strv((const char *const *)host->routes) : NULL;
        json_array_append_new(hosts, json_pack("{s:s, s:o*, s:o}", "target", host->target, "routes",
                                               routes, "origin", json_text(host->origin)));
    }
    return hosts;
}

json_t *registries_describe_warnings(const Registries *registries)
{
    json_t *warnings = json_array();
    for (guint i = 0; i < registries->warnings->len; i++)
        json_array_append_new(warnings, json_text(registries->warnings->pdata[i]));
    return warnings;
}

json_t *registries_export(const Registries *registries)
{
    const LockfileScan *scan = &registries->scan;
    json_t *known = json_object();
    for (guint i = 0; i < scan->registries->len; i++) {
        const NeededRegistry *needed = scan->registries->pdata[i];
        json_object_set_new(known, needed->registry->name, json_text(needed->origin));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:i}", "known", known, "hosts",
                     registries_describe_hosts(registries), "packages",
                     json_text(scan->packages ? scan->packages->str : ""), "warnings",
                     registries_describe_warnings(registries), "damaged", (int)registries->damaged);
}

static bool import_known(Registries *registries, json_t *known, GError **error)
{
    const char *name = NULL;
    json_t *origin = NULL;
    json_object_foreach (known, name, origin) {
        const KnownRegistry *registry = catalog_registry(registries->catalog, name);
        if (!registry || !json_is_string(origin))
            return fail(error, "%s is not a well-known registry", name);
        NeededRegistry needed = {registry, g_strdup(json_string_value(origin))};
        g_ptr_array_add(registries->scan.registries, g_memdup2(&needed, sizeof needed));
    }
    return true;
}

static bool import_hosts(Registries *registries, json_t *hosts, GError **error)
{
    if (json_array_size(hosts) > REGISTRIES_OTHER_HOSTS_MAX)
        return fail(error, "more than %d hosts are named", REGISTRIES_OTHER_HOSTS_MAX);
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const char *target = NULL;
        const char *origin = NULL;
        json_t *routes = NULL;
        if (!json_take(json_array_get(hosts, i), error, "{s:s, s?o, s:s}", "target", &target,
                       "routes", &routes, "origin", &origin))
            return false;
        RegistryHost host = {g_strdup(target), routes ? json_to_strv(routes) : NULL,
                             g_strdup(origin)};
        g_ptr_array_add(registries->scan.hosts, g_memdup2(&host, sizeof host));
    }
    return true;
}

bool registries_import(Registries *registries, json_t *exported, GError **error)
{
    json_t *known = NULL;
    json_t *hosts = NULL;
    json_t *warnings = NULL;
    const char *packages = NULL;
    int damaged = 0;
    if (!json_take(exported, error, "{s:o, s:o, s:s, s:o, s:i}", "known", &known, "hosts", &hosts,
                   "packages", &packages, "warnings", &warnings, "damaged", &damaged))
        return false;
    if (registries->scan.packages)
        g_string_append(registries->scan.packages, packages);
    g_auto(GStrv) texts = json_to_strv(warnings);
    for (size_t i = 0; texts[i] && i < DAMAGE_WARNINGS_MAX; i++)
        g_ptr_array_add(registries->warnings, g_strdup(texts[i]));
    registries->damaged += (unsigned)damaged;
    return import_known(registries, known, error) && import_hosts(registries, hosts, error);
}

static bool allow_open(const NeededRegistry *needed, Egress *egress, GError **error)
{
    for (guint i = 0; i < needed->registry->hosts->len; i++) {
        const KnownHost *known = &g_array_index(needed->registry->hosts, KnownHost, i);
        if (!egress_allow_reading(egress, known->host, (const char *const *)known->routes,
                                  needed->origin, error))
            return false;
    }
    return true;
}

static bool allow_locked(Registries *registries, const NeededRegistry *needed, Egress *egress,
                         GError **error)
{
    const GArray *hosts = needed->registry->hosts;
    if (!g_array_index(hosts, KnownHost, 0).layout)
        g_ptr_array_add(registries->warnings,
                        g_strdup_printf("%s needs %s, which stays closed: only npm, Cargo, PyPI "
                                        "and Go can be locked",
                                        needed->origin, g_array_index(hosts, KnownHost, 0).host));
    for (guint i = 0; i < hosts->len; i++) {
        const KnownHost *known = &g_array_index(hosts, KnownHost, i);
        if (known->layout &&
            !egress_allow_locked(egress, known->host, known->layout, needed->origin, error))
            return false;
    }
    return true;
}

bool registries_apply(Registries *registries, Egress *egress, GError **error)
{
    const LockfileScan *scan = &registries->scan;
    bool locked = registries->mode == REGISTRIES_LOCKED;
    if (registries->damaged > DAMAGE_WARNINGS_MAX)
        g_ptr_array_add(
            registries->warnings,
            g_strdup_printf("in all, %u files allow no registry or package", registries->damaged));
    for (guint i = 0; i < scan->registries->len; i++) {
        const NeededRegistry *needed = scan->registries->pdata[i];
        if (!(locked ? allow_locked(registries, needed, egress, error)
                     : allow_open(needed, egress, error)))
            return false;
    }
    return !locked ||
           locked_add_lines(egress_locked(egress), span_of_string(scan->packages), error);
}

const GPtrArray *registries_other_hosts(const Registries *registries)
{
    return registries->scan.hosts;
}

const GPtrArray *registries_warnings(const Registries *registries)
{
    return registries->warnings;
}
