#include "change/export_path.h"

#include "base/fd.h"
#include "base/text.h"
#include "base/tree.h"

#include <fcntl.h>

enum {
    LISTED_MAX = 20
};

/* Returns the names of the kept results that are files or directories, and not commits. */
static GPtrArray *list_kept_files(const Record *record)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < record->kept->len; i++) {
        const RunResult *result = record->kept->pdata[i];
        if (!result->tip)
            g_ptr_array_add(names, result->name);
    }
    return names;
}

static bool is_kept(const GPtrArray *names, int files_fd, const char *path)
{
    g_autoptr(json_t) recorded = json_text(path);
    g_autofree char *wanted = g_canonicalize_filename(json_string_value(recorded), "/");
    bool is_named = false;
    for (guint i = 0; !is_named && i < names->len; i++) {
        g_autofree char *name = g_canonicalize_filename(names->pdata[i], "/");
        is_named = path_is_within(wanted, name) || path_is_within(name, wanted);
    }
    AUTO_CLOSE int fd = is_named ? open_beneath(files_fd, path, O_PATH | O_NOFOLLOW, NULL) : -1;
    return fd >= 0;
}

static char *from_top(const char *top, const char *dir, const char *typed)
{
    g_autofree char *whole = g_canonicalize_filename(typed, dir);
    if (!path_is_within(whole, top))
        return NULL;
    const char *rest = whole + strlen(top);
    rest += *rest == '/';
    return g_strdup(*rest ? rest : ".");
}

static void refuse(const Record *record, const GPtrArray *names, const char *typed, GError **error)
{
    g_autoptr(GString) list = g_string_new(names->len ? "; it kept:" : ", and no other file");
    for (guint i = 0; i < MIN(names->len, LISTED_MAX); i++)
        text_append_safe(g_string_append(list, "\n  "), span_of(names->pdata[i]), TEXT_ONE_LINE);
    if (names->len > LISTED_MAX)
        g_string_append_printf(list, "\n  and %u more, which `postern show --json` lists",
                               names->len - LISTED_MAX);
    error_set(error, "run %s did not keep %s%s", record->id, typed, list->str);
}

char *export_path_find(const Record *record, int files_fd, const char *typed, GError **error)
{
    g_autoptr(GPtrArray) names = list_kept_files(record);
    const char *top = record->repository.path;
    g_autofree char *cwd = realpath(".", NULL);
    const char *const starts[] = {top && cwd && path_is_within(cwd, top) ? cwd : top, top};
    for (size_t i = 0; top && *typed && i < G_N_ELEMENTS(starts); i++) {
        g_autofree char *path = from_top(top, starts[i], typed);
        if (path && is_kept(names, files_fd, path))
            return g_steal_pointer(&path);
    }
    refuse(record, names, typed, error);
    return NULL;
}
