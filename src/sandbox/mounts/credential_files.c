#include "sandbox/mounts/credential_files.h"

#include "base/tree.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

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

bool credential_file_matches(const char *path)
{
    static char **patterns;
    if (g_once_init_enter(&patterns))
        g_once_init_leave(&patterns, g_strsplit(data_credential_files, "\n", -1));
    for (char **pattern = patterns; *pattern; pattern++)
        if (**pattern && ends_with_pattern(path, *pattern))
            return true;
    return false;
}

static unsigned char type_of(DIR *dir, const struct dirent *entry)
{
    struct stat info;
    if (entry->d_type != DT_UNKNOWN ||
        fstatat(dirfd(dir), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) < 0)
        return entry->d_type;
    return IFTODT(info.st_mode);
}

bool credential_files_sort(const char *dir, GPtrArray *credentials, GPtrArray *others)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(pending, g_strdup(""));
    size_t seen = 0;
    for (guint i = 0; i < pending->len; i++) {
        g_autofree char *full = g_build_filename(dir, pending->pdata[i], NULL);
        g_autoptr(DIR) listing = tree_open(AT_FDCWD, full);
        for (struct dirent *entry; listing && (entry = tree_next(listing));) {
            if (++seen > CREDENTIAL_SEARCH_ENTRIES_MAX)
                return false;
            g_autofree char *path = g_build_filename(pending->pdata[i], entry->d_name, NULL);
            unsigned char type = type_of(listing, entry);
            GPtrArray *list = NULL;
            if (type == DT_DIR && !g_str_equal(entry->d_name, "node_modules"))
                list = pending;
            else if (type == DT_REG)
                list = credential_file_matches(path) ? credentials : others;
            if (list)
                g_ptr_array_add(list, g_steal_pointer(&path));
        }
    }
    return true;
}
