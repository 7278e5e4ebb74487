#include "workspace/git/work_tree.h"

#include "base/fd.h"
#include "base/file.h"
#include "workspace/git/index_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

enum {
    ZFS_MAGIC = 0x2fc12fc1
};

bool work_tree_stat(int root_fd, const char *path, struct stat *status, GError **error)
{
    g_autoptr(GError) failure = NULL;
    *status = (struct stat){0};
    AUTO_CLOSE int fd = open_beneath(root_fd, path, O_PATH | O_NOFOLLOW, &failure);
    if (fd >= 0)
        return fstat(fd, status) == 0 || fail_errno(error, "cannot examine %s", path);
    if (failure->code == ENOENT || failure->code == ENOTDIR || failure->code == ELOOP)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool work_tree_keeps_ctime(int fd)
{
    static const unsigned long known[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                          F2FS_SUPER_MAGIC, ZFS_MAGIC,       OVERLAYFS_SUPER_MAGIC};
    struct statfs system;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (fstatfs(fd, &system) == 0 && (unsigned long)system.f_type == known[i])
            return true;
    return false;
}

static bool run_on_index(const WorkTree *tree, Entries *entries, const char *const *args,
                         Span input, GError **error)
{
    g_autoptr(GString) index = index_file_format(entries, tree->sha256);
    if (!file_replace(tree->index_path, span_of_string(index), false, error))
        return false;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (tree->git->env)
        g_strv_builder_addv(builder, (const char **)tree->git->env);
    g_autofree char *index_variable = g_strconcat("GIT_INDEX_FILE=", tree->index_path, NULL);
    g_autofree char *tree_variable = g_strconcat("GIT_WORK_TREE=", tree->git->cwd, NULL);
    g_strv_builder_add_many(builder, index_variable, tree_variable, NULL);
    g_auto(GStrv) env = g_strv_builder_end(builder);

    if (tree->settings)
        g_strv_builder_addv(builder, (const char **)tree->settings);
    g_strv_builder_add_many(builder, "-c", "core.splitIndex=false", "-c", "core.fsmonitor=", "-c",
                            "core.sparseCheckout=false", "-c", "core.safecrlf=false", NULL);
    g_strv_builder_addv(builder, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    Git git = *tree->git;
    git.env = (const char *const *)env;
    g_autoptr(GString) output = git_run(&git, (const char *const *)argv, input, NULL, error);
    return output != NULL;
}

Entries *work_tree_read(const WorkTree *tree, Entries *known, GError **error)
{
    AUTO_CLOSE int root_fd = open(tree->git->cwd, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0) {
        error_set_errno(error, "cannot open %s", tree->git->cwd);
        return NULL;
    }
    g_autoptr(Entries) now = entries_new();
    g_autoptr(Entries) seeds = entries_new();
    g_autoptr(GString) paths = g_string_new("");
    ENTRIES_FOREACH (node, known) {
        const char *path = g_tree_node_key(node);
        struct stat status;
        if (!work_tree_stat(root_fd, path, &status, error))
            return NULL;
        entries_set(now, path, &(Entry){0});
        if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
            entries_set(seeds, path, g_tree_node_value(node));
            g_string_append_len(paths, path, (gssize)strlen(path) + 1);
        }
    }
    if (paths->len == 0)
        return g_steal_pointer(&now);

    if (!run_on_index(tree, seeds, GIT_ARGS("update-index", "--add", "--remove", "-z", "--stdin"),
                      span_of_string(paths), error))
        return NULL;
    g_autoptr(IndexFile) index = index_file_read(AT_FDCWD, tree->index_path, tree->sha256, error);
    if (!index)
        return NULL;
    for (size_t i = 0; i < index->count; i++) {
        Entry entry = index_file_entry(index, &index->items[i]);
        entries_set(now, index->items[i].path, &entry);
    }
    return g_steal_pointer(&now);
}

bool work_tree_render(const WorkTree *tree, Entries *entries, const char *prefix, GError **error)
{
    return run_on_index(tree, entries, GIT_ARGS("checkout-index", "--all", "--prefix", prefix),
                        span_of(""), error);
}

char *work_tree_join(const char *dir, const char *name)
{
    return g_strconcat(dir, *dir ? "/" : "", name, NULL);
}

bool work_tree_path_is_plain(const char *path)
{
    Span rest = span_of(path), part;
    while (span_take(&rest, '/', &part))
        if (part.len == 0 || span_is(part, ".") || span_is(part, "..") ||
            span_is_caseless(part, ".git"))
            return false;
    return *path && !g_str_has_suffix(path, "/");
}
