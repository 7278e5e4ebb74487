#include "run/inside/package_caches.h"

#include "base/file.h"
#include "base/tree.h"
#include "sandbox/mounts/system_root.h"
#include "sandbox/mounts/user_overlay.h"

typedef struct {
    const char *name; /* for the user */
    /* Where the host has it. Each place starts with a variable, and the first that is set counts.
     */
    const char *places[4];
    /* Where the run looks for it, by one of the run's variables. NULL for the host's path. */
    const char *inside;
    const char *hidden; /* a part that no build needs, or NULL */
} Cache;

static const Cache known[] = {
    /* cache/vcs has whole clones, with their remotes' URLs. */
    {"Go", {"GOMODCACHE", "GOPATH/pkg/mod", "HOME/go/pkg/mod"}, "GOMODCACHE", "cache/vcs"},
    {"Cargo", {"CARGO_HOME/registry", "HOME/.cargo/registry"}, "CARGO_HOME/registry"},
    {"Cargo", {"CARGO_HOME/git", "HOME/.cargo/git"}, "CARGO_HOME/git"},
    {"Maven", {"HOME/.m2/repository"}, "XDG_CACHE_HOME/maven"},
    {"Playwright",
     {"PLAYWRIGHT_BROWSERS_PATH", "XDG_CACHE_HOME/ms-playwright", "HOME/.cache/ms-playwright"},
     "XDG_CACHE_HOME/ms-playwright"},
    /* pnpm records the store's path in node_modules, and refuses to go on with another. */
    {"pnpm", {"PNPM_HOME/store", "XDG_DATA_HOME/pnpm/store", "HOME/.local/share/pnpm/store"}},
};

/* Returns NULL unless the variable that `place` starts with holds an absolute path. Of a list, as
 * GOPATH may be, the first member is used. */
static char *expand(char **env, const char *place)
{
    size_t length = strcspn(place, "/");
    g_autofree char *name = g_strndup(place, length);
    const char *value = g_environ_getenv(env, name);
    if (!value || *value != '/')
        return NULL;
    g_autofree char *path =
        g_strdup_printf("%.*s%s", (int)strcspn(value, ":"), value, place + length);
    return g_canonicalize_filename(path, "/");
}

static char *find_on_host(const Cache *cache)
{
    char *path = NULL;
    for (const char *const *place = cache->places; *place && !path; place++)
        path = expand(environ, *place);
    return path && g_file_test(path, G_FILE_TEST_IS_DIR) ? path : (g_free(path), NULL);
}

/* Whether the sandbox has a place for a cache at `target` that nothing else fills. */
static bool is_free(const PackageCaches *caches, const Cache *cache, const MountPlan *plan,
                    const char *target)
{
    const Mount *cover = mount_plan_cover(plan, target);
    if (!cache->inside)
        return !caches->has_setup && !caches->policy->root.dir &&
               (!cover || cover->kind == MOUNT_TMPFS || cover->kind == MOUNT_READ_ONLY);
    if (!cover || !path_is_within(target, INSIDE_CACHE))
        return false;
    g_autofree char *of_setup = g_strconcat(cover->source, target + strlen(cover->target), NULL);
    return cover->kind != MOUNT_OVERLAY || !g_file_test(of_setup, G_FILE_TEST_EXISTS);
}

/* Left alone, pnpm would make a store in the work tree, since the home is another file system. */
static void name_pnpm_store(Contents *contents, const char *store)
{
    g_autofree char *path = expand(contents->env, "HOME/.config/pnpm/rc");
    g_autofree char *text = g_strdup_printf("store-dir=%s\n", store);
    const Mount *cover = path ? mount_plan_cover(contents->mounts, path) : NULL;
    if (cover && cover->kind == MOUNT_TMPFS)
        mount_plan_add(contents->mounts, MOUNT_FILE, path, text);
    /* From version 11, pnpm reads this in place of the file. */
    contents->env = g_environ_setenv(contents->env, "pnpm_config_store_dir", store, FALSE);
}

static bool add_overlay(const PackageCaches *caches, const Cache *cache, const char *source,
                        const char *target, MountPlan *plan, GError **error)
{
    g_autofree char *uppers = g_build_filename(caches->dir, PACKAGE_CACHES_WRITTEN, NULL);
    g_autofree char *upper = g_strdup_printf("%s/%td", uppers, cache - known);
    g_autofree char *work = g_strdup_printf("%s/work-%td", caches->dir, cache - known);
    g_autofree char *hidden = cache->hidden ? g_build_filename(source, cache->hidden, NULL) : NULL;
    user_overlay_add(plan, target, source, upper, work);
    return file_make_dirs(uppers, error) && identity_make_dir(caches->identity, upper, error) &&
           identity_make_dir(caches->identity, work, error) &&
           (!hidden || access(hidden, F_OK) < 0 ||
            user_overlay_hide(caches->identity, upper, cache->hidden, error));
}

static bool add_cache(const PackageCaches *caches, const Cache *cache, Contents *contents,
                      GError **error)
{
    g_autofree char *path = find_on_host(cache);
    if (!path)
        return true;
    g_autofree char *source = mount_plan_follow(contents->mounts, path);
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    if (!source || path_is_within(caches->state, source) || path_is_within(source, caches->state) ||
        (home && path_is_within(home, source)) ||
        !user_overlay_is_possible(caches->identity, source, caches->state)) {
        policy_note(caches->policy->left, "the %s cache (it cannot be an overlay)", cache->name);
        return true;
    }
    g_autofree char *target =
        cache->inside ? expand(contents->env, cache->inside) : g_strdup(source);
    if (!target || !is_free(caches, cache, contents->mounts, target))
        return true;
    if (!cache->inside)
        name_pnpm_store(contents, path);
    policy_note(caches->policy->brought, "the %s cache", cache->name);
    return add_overlay(caches, cache, source, target, contents->mounts, error);
}

bool package_caches_add(const PackageCaches *caches, Contents *contents, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (!add_cache(caches, &known[i], contents, error))
            return false;
    return true;
}
