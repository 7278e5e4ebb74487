#include "state/trusted_grants.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"

#include <fcntl.h>

enum {
    TRUST_FORMAT = 1,
    TRUST_BYTES_MAX = 64 << 20,
};

static char *entry_path(const char *state, const char *git_dir)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, git_dir, -1);
    return g_strdup_printf("%s/trust/%s.json", state, hash);
}

static json_t *read_entry(const char *path, GError **error)
{
    g_autoptr(GString) text = file_read(AT_FDCWD, path, TRUST_BYTES_MAX, error);
    if (!text)
        return NULL;
    g_autoptr(json_t) entry = json_parse(span_of_string(text), NULL);
    if (json_get_integer(entry, "format") == TRUST_FORMAT && json_get_string(entry, "repository") &&
        json_is_object(json_object_get(entry, "grants")))
        return g_steal_pointer(&entry);
    error_set(error, "%s is damaged, or from a later release; remove it", path);
    return NULL;
}

bool trusted_grants_load(const char *state, const char *git_dir, const char *origin,
                         json_t **grants, GError **error)
{
    *grants = NULL;
    g_autofree char *path = entry_path(state, git_dir);
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return true;
    g_autoptr(json_t) entry = read_entry(path, error);
    if (entry && g_strcmp0(json_get_string(entry, "origin"), origin) == 0)
        *grants = json_incref(json_object_get(entry, "grants"));
    return entry != NULL;
}

bool trusted_grants_save(const char *state, const char *git_dir, const char *origin, json_t *grants,
                         GError **error)
{
    g_autofree char *path = entry_path(state, git_dir);
    g_autofree char *dir = g_path_get_dirname(path);
    g_autoptr(json_t) entry =
        json_pack("{s:i, s:o, s:s?, s:O}", "format", TRUST_FORMAT, "repository", json_text(git_dir),
                  "origin", origin, "grants", grants);
    g_autofree char *text = json_print(entry, true);
    return file_make_dirs(dir, error) && file_replace(path, span_of(text), true, error);
}

bool trusted_grants_revoke(const char *state, const char *git_dir, GError **error)
{
    g_autofree char *path = entry_path(state, git_dir);
    g_autofree char *dir = g_path_get_dirname(path);
    if (unlink(path) < 0)
        return fail_errno(error, "cannot remove %s", path);
    /* Without the sync, a crash could bring the file back, and with it the trust. */
    AUTO_CLOSE int dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (dir_fd >= 0 && fsync(dir_fd) == 0) || fail_errno(error, "cannot sync %s", dir);
}

json_t *trusted_grants_list(const char *state, GError **error)
{
    g_autoptr(json_t) list = json_array();
    g_autofree char *top = g_build_filename(state, "trust", NULL);
    g_autoptr(DIR) dir = tree_open(AT_FDCWD, top);
    if (!dir && errno != ENOENT) {
        error_set_errno(error, "cannot open %s", top);
        return NULL;
    }
    for (struct dirent *file; dir && (file = tree_next(dir));) {
        g_autofree char *path = g_build_filename(top, file->d_name, NULL);
        if (g_str_has_suffix(path, ".json") &&
            json_array_append_new(list, read_entry(path, error)) < 0)
            return NULL;
    }
    return g_steal_pointer(&list);
}
