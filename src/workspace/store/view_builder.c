#include "workspace/store/view_builder.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "workspace/git/bare.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

enum {
    SHORT_NAME_DIGITS = 12
};

char *store_hash(const char *text)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static char *short_hash(const char *text)
{
    char *hash = store_hash(text);
    hash[SHORT_NAME_DIGITS] = '\0';
    return hash;
}

char *store_boot_name(void)
{
    g_autofree char *id = NULL;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL);
    return short_hash(id ?: "");
}

char *store_path(const Store *store, const char *name)
{
    /* What a commit reaches depends on where history is cut. */
    g_autofree char *cut = short_hash(store->repository->shallow ?: "");
    return g_build_filename(store->dir, "views", cut, name, NULL);
}

bool store_touch(const char *view)
{
    return utimensat(AT_FDCWD, view, NULL, 0) == 0;
}

GPtrArray *store_list_packs(const char *view, const char *suffix)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_build_filename(view, "pack", NULL);
    g_autoptr(DIR) dir = tree_open(AT_FDCWD, path);
    for (struct dirent *entry; dir && (entry = tree_next(dir));)
        if (g_str_has_suffix(entry->d_name, suffix))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    return names;
}

/* Each builder holds a shared lock on the directory of drafts. Whoever can have it alone knows
 * that the drafts there are those of dead processes. */
static int lock_drafts(const char *path, GError **error)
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

bool store_draft_link_packs(const StoreDraft *draft, const char *from, GError **error)
{
    g_autoptr(GPtrArray) names = store_list_packs(from, "");
    if (names->len == 0)
        return fail(error, "%s has no packs; remove it", from);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *old = g_build_filename(from, "pack", names->pdata[i], NULL);
        g_autofree char *new = g_build_filename(draft->path, "pack", names->pdata[i], NULL);
        if (link(old, new) < 0 && errno != EEXIST)
            return fail_errno(error, "cannot link %s", old);
    }
    return true;
}

StoreDraft *store_draft_new(const Store *store, const char *parent, GError **error)
{
    g_autofree char *drafts = g_build_filename(store->dir, "drafts", NULL);
    g_autofree char *name = g_uuid_string_random();
    g_autoptr(StoreDraft) draft = g_new0(StoreDraft, 1);
    draft->path = g_build_filename(drafts, name, NULL);
    draft->lock_fd = lock_drafts(drafts, error);
    if (draft->lock_fd < 0 || !bare_make_dir(BARE_DIR(draft->path), "pack", error) ||
        !bare_write(BARE_DIR(draft->path), "shallow", store->repository->shallow, error) ||
        (parent && !store_draft_link_packs(draft, parent, error)))
        return NULL;
    return g_steal_pointer(&draft);
}

void store_draft_free(StoreDraft *draft)
{
    tree_remove(AT_FDCWD, draft->path, NULL);
    close_fd(&draft->lock_fd);
    g_free(draft->path);
    g_free(draft);
}

bool store_draft_keep(const StoreDraft *draft, const char *view, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(view);
    if (!file_make_dirs(parent, error))
        return false;
    /* Whoever got there first made the same view. */
    if (rename(draft->path, view) < 0 && errno != ENOTEMPTY && errno != EEXIST)
        return fail_errno(error, "cannot make %s", view);
    return true;
}

char *store_source_dir(const Store *store, GError **error)
{
    const Repository *repository = store->repository;
    g_autofree char *git_dir = g_build_filename(store->scratch_dir, "source.git", NULL);
    BareSpec spec = {.sha256 = repository->sha256,
                     .borrow = GIT_ARGS(repository->objects_dir),
                     .shallow = repository->shallow};
    return bare_create(BARE_DIR(git_dir), &spec, error) ? g_steal_pointer(&git_dir) : NULL;
}

bool store_draft_pack(const Store *store, const char *source_dir, const StoreDraft *draft,
                      const char *input, bool walks, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "pack-objects", "-q", "--delta-base-offset", "--compression=1",
                            walks ? "--revs" : "--non-empty", NULL);
    g_autoptr(GPtrArray) packs = store_list_packs(draft->path, ".pack");
    for (guint i = 0; i < packs->len; i++)
        g_strv_builder_add_many(builder, "--keep-pack", packs->pdata[i], NULL);
    g_autofree char *prefix = g_build_filename(draft->path, "pack", "pack", NULL);
    g_strv_builder_add(builder, prefix);
    g_auto(GStrv) args = g_strv_builder_end(builder);

    g_autofree char *own = g_strconcat("GIT_OBJECT_DIRECTORY=", draft->path, NULL);
    g_autofree char *quoted = bare_quote(store->repository->objects_dir);
    g_autofree char *borrowed = g_strconcat("GIT_ALTERNATE_OBJECT_DIRECTORIES=", quoted, NULL);
    Git git = {.git_dir = source_dir, .env = GIT_ARGS(own, borrowed)};
    g_autoptr(GString) output =
        git_run(&git, (const char *const *)args, span_of(input), NULL, error);
    return output != NULL;
}
