#include "sandbox/mounts/credential_files.h"

#include "base/tree.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

extern const char data_credential_files[];

static bool ends_with_pattern(const char *path, const char *pattern)
{
    /* The pattern is matched against as many names as it has itself. */
    const char *tail = path + strlen(path);
    for (const char *part = pattern; part; part = strchr(part + 1, '/'))
        for (tail -= part != pattern && tail > path; tail > path && tail[-1] != '/';)
            tail--;
    return fnmatch(pattern, tail, FNM_PATHNAME) == 0;
}

static char **patterns(void)
{
    static char **list;
    if (g_once_init_enter(&list))
        g_once_init_leave(&list, g_strsplit(data_credential_files, "\n", -1));
    return list;
}

bool credential_file_matches(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (char **pattern = patterns(); *pattern; pattern++) {
        /* No name in a pattern starts with a wildcard, so its first letter rules most out. */
        const char *last = strrchr(*pattern, '/');
        if (**pattern && *name == (last ? last[1] : **pattern) && ends_with_pattern(path, *pattern))
            return true;
    }
    return false;
}

static unsigned char type_of(DIR *dir, const struct dirent *entry)
{
    struct stat info;
    if (entry->d_type != DT_UNKNOWN ||
        fstatat(dirfd(dir), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) < 0)
        return entry->d_type;
    return (unsigned char)IFTODT(info.st_mode);
}

/* Breadth first. `links` and `others` may be NULL. */
static bool search(const char *dir, size_t entries_max, GPtrArray *credentials, GPtrArray *links,
                   GPtrArray *others)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(pending, g_strdup(""));
    size_t seen = 0;
    for (guint i = 0; i < pending->len; i++) {
        g_autofree char *full = g_build_filename(dir, pending->pdata[i], NULL);
        g_autoptr(DIR) listing = tree_open(AT_FDCWD, full);
        for (struct dirent *entry; listing && (entry = tree_next(listing));) {
            if (++seen > entries_max)
                return false;
            g_autofree char *path = g_build_filename(pending->pdata[i], entry->d_name, NULL);
            unsigned char type = type_of(listing, entry);
            g_autofree char *whole = g_strconcat(full, "/", entry->d_name, NULL);
            GPtrArray *list = NULL;
            if (type == DT_DIR && !g_str_equal(entry->d_name, "node_modules"))
                list = pending;
            else if (type == DT_REG)
                list = credential_file_matches(whole) ? credentials : others;
            else if (type == DT_LNK && credential_file_matches(whole))
                list = links;
            if (list)
                g_ptr_array_add(list, g_steal_pointer(&path));
        }
    }
    return true;
}

bool credential_files_sort(const char *dir, GPtrArray *credentials, GPtrArray *others)
{
    return search(dir, CREDENTIAL_SEARCH_ENTRIES_MAX, credentials, NULL, others);
}

bool credential_files_find_nearest(const char *dir, GPtrArray *found)
{
    g_autofree char *real = realpath(dir, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    bool is_complete =
        !real || search(real, CREDENTIAL_QUICK_SEARCH_ENTRIES_MAX, paths, paths, NULL);
    /* The top itself may be too large to list, or be a link from a name such as .aws. */
    for (char **pattern = patterns(); *pattern; pattern++) {
        const char *last = strrchr(*pattern, '/');
        g_autofree char *path = g_build_filename(dir, last ?: *pattern, NULL);
        if (credential_file_matches(path) && access(path, F_OK) == 0)
            g_ptr_array_add(found, g_steal_pointer(&path));
    }
    for (guint i = 0; i < paths->len; i++)
        g_ptr_array_add(found, g_build_filename(dir, paths->pdata[i], NULL));
    return is_complete;
}
