#include "cache/mirror.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/tree.h"
#include "cache/cache.h"
#include "policy/forge/remote.h"
#include "workspace/git/bare.h"

#include <fcntl.h>
#include <sys/stat.h>

bool mirror_locate(const char *word, const char *github_host, char **dir, char **url,
                   GError **error)
{
    if ((*dir = realpath(word, NULL)))
        return true;
    const char *slash = strchr(word, '/');
    bool is_url = strchr(word, ':') && g_utf8_validate(word, -1, NULL);
    if (word[0] == '.' || word[0] == '/' || !(is_url || (slash && slash == strrchr(word, '/'))))
        return fail_errno(error, "cannot open the repository at %s", word);
    if (g_regex_match_simple("^https?://[^/]*@", word, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return fail(
            error,
            "a repository's URL may not hold a login; use GH_TOKEN, or git's credential helper");
    g_autoptr(Remote) remote = is_url ? NULL : remote_parse(word, github_host, error);
    *url = g_strdup(is_url ? word : remote ? remote->git_url : NULL);
    return *url != NULL;
}

char *mirror_path(const char *state, const char *github_host, const char *url)
{
    g_autoptr(Remote) remote = remote_parse(url, github_host, NULL);
    bool caseless = remote && remote->kind != REMOTE_OTHER;
    g_autofree char *key =
        caseless ? g_ascii_strdown(remote->git_url, -1) : g_strdup(remote ? remote->git_url : url);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    hash[16] = '\0';
    return cache_path(state, CACHE_MIRRORS, hash);
}

/* Whoever held the lock last may have been killed, and git does not clear its own locks. */
static void clear_stale_locks(int dir_fd, const char *name)
{
    g_autoptr(DIR) dir = tree_open(dir_fd, name);
    for (struct dirent *entry; dir && (entry = tree_next(dir));) {
        if (g_str_has_suffix(entry->d_name, ".lock"))
            unlinkat(dirfd(dir), entry->d_name, 0);
        else if (entry->d_type != DT_REG && !g_str_equal(entry->d_name, "objects"))
            clear_stale_locks(dirfd(dir), entry->d_name);
    }
}

static bool lay_out(const char *git_dir, const Remote *remote, GError **error)
{
    g_autofree char *config = g_strdup_printf(
        "[core]\n\tbare = false\n\tlogAllRefUpdates = false\n%s%s\n",
        remote ? "[remote \"origin\"]\n\turl = " : "", remote ? remote->git_url : "");
    g_autofree char *ready = g_build_filename(git_dir, "ready", NULL);
    clear_stale_locks(AT_FDCWD, git_dir);
    return access(ready, F_OK) == 0 ||
           (bare_create(BARE_DIR(git_dir), &(BareSpec){.config = config}, error) &&
            file_replace(ready, span_of(""), false, error));
}

char *mirror_update(const char *state, const Forge *forge, const char *url, unsigned pull,
                    GError **error)
{
    g_autoptr(Remote) remote = remote_parse(url, forge_host(forge), NULL);
    g_autofree char *path = mirror_path(state, forge_host(forge), url);
    g_autofree char *git_dir = g_build_filename(path, ".git", NULL);
    if (!file_make_dirs(path, error))
        return NULL;
    AUTO_CLOSE int lock = file_lock(path, LOCK_EX, error);
    if (lock < 0)
        return NULL;
    futimens(lock, NULL);
    g_autoptr(json_t) fetched =
        lay_out(git_dir, remote, error)
            ? forge_ask(forge, "survey",
                        json_pack("{s:s, s:o, s:b, s:o*}", "repository", url, "git_dir",
                                  helper_encode_path(git_dir), "mirror", true, "pull",
                                  pull ? json_sprintf("%u", pull) : NULL),
                        error)
            : NULL;
    if (!fetched) {
        g_prefix_error(error, "cannot fetch %s: ", remote ? remote->git_url : url);
        return NULL;
    }
    g_autofree char *head_path = g_build_filename(git_dir, "HEAD", NULL);
    g_autofree char *head =
        g_strdup_printf("ref: refs/heads/%s\n", json_get_string(fetched, "default") ?: "main");
    return file_replace(head_path, span_of(head), false, error) ? g_steal_pointer(&path) : NULL;
}
