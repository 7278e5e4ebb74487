#include "run/inside/tool_caches.h"

#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>

#define BROWSERS "PLAYWRIGHT_BROWSERS_PATH"

enum {
    HEADER_BYTES_MAX = 65536,
    NODE_GYP_TMPFS_BYTES = 1 << 20
};

static void point_to_browsers(const MountPlan *plan, char ***env)
{
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "ms-playwright", NULL);
    g_autofree char *real = realpath(g_getenv(BROWSERS) ?: usual, NULL);
    if (real && mount_plan_has(plan, real))
        *env = g_environ_setenv(*env, BROWSERS, real, FALSE);
}

static uint64_t defined_number(const char *header, const char *definition)
{
    const char *found = strstr(header, definition);
    return found ? g_ascii_strtoull(found + strlen(definition), NULL, 10) : 0;
}

/* node-gyp keeps headers by version, so a run that switches to another Node.js is not misled. */
static void offer_node_headers(MountPlan *plan, const char *cwd, const char *cache)
{
    g_autofree char *manifest = g_build_filename(cwd, "package.json", NULL);
    g_autofree char *node = mount_plan_has(plan, manifest) ? g_find_program_in_path("node") : NULL;
    g_autofree char *real = node ? realpath(node, NULL) : NULL;
    /* A distribution's node-gyp knows where its own headers are. */
    if (!real || g_str_has_prefix(real, "/usr/bin/"))
        return;
    g_autofree char *named = g_canonicalize_filename("../../include/node", real);
    g_autofree char *headers = mount_plan_follow(plan, named);
    g_autofree char *path = headers ? g_build_filename(headers, "node_version.h", NULL) : NULL;
    g_autoptr(GString) text = path && mount_plan_has(plan, path)
                                  ? file_read(AT_FDCWD, path, HEADER_BYTES_MAX, NULL)
                                  : NULL;
    if (!text)
        return;
    g_autofree char *dir =
        g_strdup_printf("%s/node-gyp/%" PRIu64 ".%" PRIu64 ".%" PRIu64, cache,
                        defined_number(text->str, "#define NODE_MAJOR_VERSION "),
                        defined_number(text->str, "#define NODE_MINOR_VERSION "),
                        defined_number(text->str, "#define NODE_PATCH_VERSION "));
    g_autofree char *link = g_strconcat(dir, "/include/node", NULL);
    g_autofree char *mark = g_strconcat(dir, "/installVersion", NULL);
    /* A tmpfs, so that none of this stays in a cache that later runs share. */
    mount_plan_add_tmpfs(plan, dir, NODE_GYP_TMPFS_BYTES);
    mount_plan_add(plan, MOUNT_SYMLINK, link, headers);
    /* node-gyp downloads the headers if this number is below its own. */
    mount_plan_add(plan, MOUNT_FILE, mark, "999\n");
}

void tool_caches_plan(MountPlan *plan, char ***env, const char *cwd, const char *cache)
{
    point_to_browsers(plan, env);
    offer_node_headers(plan, cwd, cache);
}
