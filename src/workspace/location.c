#include "workspace/location.h"

#include "base/tree.h"
#include "workspace/repository.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* An inode number alone is not enough, because it is soon used again. */
char *location_identity(const char *root)
{
    g_autofree char *path = g_build_filename(root, ".git", NULL);
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status) < 0 ||
        !(status.stx_mask & STATX_BTIME))
        return NULL;
    return g_strdup_printf("%llu-%lld.%u", status.stx_ino, status.stx_btime.tv_sec,
                           status.stx_btime.tv_nsec);
}

static bool has_git(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, ".git", NULL);
    return access(path, F_OK) == 0;
}

static bool is_same(const RunRepository *described, const char *root)
{
    g_autofree char *identity = location_identity(root);
    if (identity && g_strcmp0(described->identity, identity) == 0)
        return true;
    const char *head = described->head ?: "";
    Git git = repository_git(root);
    return git_is_object_id(span_of(head)) &&
           git_run_fds(&git, GIT_ARGS("cat-file", "-e", head), -1, -1, NULL, NULL);
}

char *location_current_top(void)
{
    char *at = getcwd(NULL, 0);
    while (at && !has_git(at)) {
        g_autofree char *below = at;
        at = g_str_equal(below, "/") ? NULL : g_path_get_dirname(below);
    }
    return at;
}

char *location_find(const RunRepository *described, GError **error)
{
    const char *path = described->path ?: "";
    /* A record has no identity if the work tree had no .git, or if it is from an earlier
     * release. */
    bool can_tell = described->identity;
    g_autofree char *real = realpath(path, NULL);
    bool exists = real && has_git(real);
    if (exists && (!can_tell || is_same(described, real)))
        return g_steal_pointer(&real);
    g_autofree char *here = location_current_top();
    if (here && g_strcmp0(here, real) != 0 && is_same(described, here))
        return g_steal_pointer(&here);
    if (real && (!can_tell || (exists && !described->head)))
        return g_steal_pointer(&real);
    error_set(error,
              "the run's repository is no longer at %s%s\n"
              "if you moved the repository, run this command from inside it",
              path, exists ? ", where there is now a different repository" : "");
    return NULL;
}

bool location_is_here(const RunRepository *described)
{
    g_autofree char *cwd = getcwd(NULL, 0), *root = location_find(described, NULL);
    return cwd && root && path_is_within(cwd, root);
}
