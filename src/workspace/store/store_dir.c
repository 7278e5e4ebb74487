#include "workspace/store/store_dir.h"

#include "base/tree.h"
#include "workspace/git/bare.h"

#include <fcntl.h>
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

char *store_source_dir(const Store *store, GError **error)
{
    const Repository *repository = store->repository;
    g_autofree char *git_dir = g_build_filename(store->scratch_dir, "source.git", NULL);
    BareSpec spec = {.sha256 = repository->sha256,
                     .borrow = GIT_ARGS(repository->objects_dir),
                     .shallow = repository->shallow};
    return bare_create(BARE_DIR(git_dir), &spec, error) ? g_steal_pointer(&git_dir) : NULL;
}
