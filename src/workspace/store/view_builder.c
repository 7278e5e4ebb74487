#include "workspace/store/view_builder.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "workspace/git/bare.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

/* Each builder holds a shared lock on the directory of unfinished views. A process that gets the
 * lock exclusively knows that all in there was left by dead processes, and removes it. */
static int lock_unfinished(const char *path, GError **error)
{
    if (!file_make_dirs(path, error))
        return -1;
    g_autoptr(DIR) dir = tree_open(AT_FDCWD, path);
    if (dir && flock(dirfd(dir), LOCK_EX | LOCK_NB) == 0)
        for (struct dirent *entry; (entry = tree_next(dir));)
            tree_remove(dirfd(dir), entry->d_name, NULL);
    if (!dir || TEMP_FAILURE_RETRY(flock(dirfd(dir), LOCK_SH)) < 0) {
        error_set_errno(error, "cannot lock %s", path);
        return -1;
    }
    return fcntl(dirfd(dir), F_DUPFD_CLOEXEC, 0);
}

bool view_builder_link_packs(const ViewBuilder *builder, const char *from, GError **error)
{
    g_autoptr(GPtrArray) names = store_list_packs(from, "");
    if (names->len == 0)
        return fail(error, "the cache directory %s has lost its git packs; remove it and try again",
                    from);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *old = g_build_filename(from, "pack", names->pdata[i], NULL);
        g_autofree char *new = g_build_filename(builder->path, "pack", names->pdata[i], NULL);
        if (link(old, new) < 0 && errno != EEXIST)
            return fail_errno(error, "cannot link %s", old);
    }
    return true;
}

ViewBuilder *view_builder_new(const Store *store, const char *parent, GError **error)
{
    g_autofree char *unfinished = g_build_filename(store->dir, "drafts", NULL);
    g_autofree char *name = g_uuid_string_random();
    g_autoptr(ViewBuilder) builder = g_new0(ViewBuilder, 1);
    builder->path = g_build_filename(unfinished, name, NULL);
    builder->lock_fd = lock_unfinished(unfinished, error);
    if (builder->lock_fd < 0 || !bare_make_dir(BARE_DIR(builder->path), "pack", error) ||
        !bare_write(BARE_DIR(builder->path), "shallow", store->repository->shallow, error) ||
        (parent && !view_builder_link_packs(builder, parent, error)))
        return NULL;
    return g_steal_pointer(&builder);
}

void view_builder_free(ViewBuilder *builder)
{
    tree_remove(AT_FDCWD, builder->path, NULL);
    close_fd(&builder->lock_fd);
    g_free(builder->path);
    g_free(builder);
}

bool view_builder_finish(const ViewBuilder *builder, const char *view, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(view);
    if (!file_make_dirs(parent, error))
        return false;
    /* Whoever got there first made the same view. */
    if (rename(builder->path, view) < 0 && errno != ENOTEMPTY && errno != EEXIST)
        return fail_errno(error, "cannot make %s", view);
    return true;
}

bool view_builder_pack(const Store *store, const char *source_dir, const ViewBuilder *builder,
                       const char *input, bool walks, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "pack-objects", "-q", "--delta-base-offset", "--compression=1",
                            walks ? "--revs" : "--non-empty", NULL);
    g_autoptr(GPtrArray) packs = store_list_packs(builder->path, ".pack");
    for (guint i = 0; i < packs->len; i++)
        g_strv_builder_add_many(words, "--keep-pack", packs->pdata[i], NULL);
    g_autofree char *prefix = g_build_filename(builder->path, "pack", "pack", NULL);
    g_strv_builder_add(words, prefix);
    g_auto(GStrv) args = g_strv_builder_end(words);

    g_autofree char *own = g_strconcat("GIT_OBJECT_DIRECTORY=", builder->path, NULL);
    g_autofree char *quoted = bare_quote(store->repository->objects_dir);
    g_autofree char *borrowed = g_strconcat("GIT_ALTERNATE_OBJECT_DIRECTORIES=", quoted, NULL);
    Git git = {.git_dir = source_dir, .env = GIT_ARGS(own, borrowed)};
    g_autoptr(GString) output =
        git_run(&git, (const char *const *)args, span_of(input), NULL, error);
    return output != NULL;
}
