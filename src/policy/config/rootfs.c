#include "policy/config/rootfs.h"

enum {
    DIGEST_DIGITS = 64
};

RootfsName rootfs_name_split(const char *text)
{
    const char *colon = strchr(text, ':'), *at = strstr(text, "@" ROOTFS_HASH);
    if (at && at < colon)
        return (RootfsName){g_strndup(text, (size_t)(at - text)), .digest = at + 1};
    return (RootfsName){g_strndup(text, strcspn(text, ":")), .tag = colon ? colon + 1 : NULL};
}

void rootfs_name_clear(RootfsName *name)
{
    g_free(name->path);
}

bool rootfs_is_digest(const char *text)
{
    return text && g_str_has_prefix(text, ROOTFS_HASH) &&
           strlen(text) == strlen(ROOTFS_HASH) + DIGEST_DIGITS &&
           strspn(text + strlen(ROOTFS_HASH), "0123456789abcdef") == DIGEST_DIGITS;
}

bool rootfs_parse_name(Setting *setting, GError **error)
{
    g_auto(RootfsName) name = rootfs_name_split(setting->text);
    if (!*name.path || (name.tag && !*name.tag))
        return fail(error, "expected PATH, PATH:TAG or PATH@" ROOTFS_HASH "DIGEST");
    if (name.digest && !rootfs_is_digest(name.digest))
        return fail(error, "a digest must have %d hexadecimal digits, in lower case",
                    DIGEST_DIGITS);
    return setting->source != FROM_REPOSITORY || g_path_is_absolute(name.path) ||
           fail(error, "expected a path on the host, which begins with / or ~/; Postern pulls no "
                       "image, and takes none from the repository");
}

bool rootfs_parse_path(Setting *setting, GError **error)
{
    return !strchr(setting->text, ':') || fail(error, "expected a path with no tag or digest");
}

const Setting *rootfs_wanted(const Config *config)
{
    const Setting *setting = config_get(config, KEY_ROOTFS);
    return setting && !g_str_equal(setting->text, ROOTFS_NONE) ? setting : NULL;
}

static size_t length_without_slash(const char *path)
{
    size_t len = strlen(path);
    return len - (len > 1 && path[len - 1] == '/');
}

/* Paths are compared as text, without resolving "..", whose meaning changes after a symlink. */
bool rootfs_is_offered(const Config *config, const Setting *request)
{
    g_auto(RootfsName) name = rootfs_name_split(request->text);
    size_t len = length_without_slash(name.path);
    const GPtrArray *offers = config_all(config, KEY_ROOTFS_CEILING);
    for (guint i = 0; i < offers->len; i++) {
        const char *offer = ((const Setting *)offers->pdata[i])->text;
        if (length_without_slash(offer) == len && strncmp(offer, name.path, len) == 0)
            return true;
    }
    return false;
}

json_t *rootfs_to_json(const Rootfs *root)
{
    return root->path ? json_pack("{s:o, s:s*, s:s*}", "path", json_text(root->path), "digest",
                                  root->digest, "key", root->key)
                      : NULL;
}

void rootfs_clear(Rootfs *root)
{
    g_free(root->path);
    g_free(root->digest);
    g_free(root->key);
    g_free(root->dir);
    g_strfreev(root->env);
}
