#include "cache/warm_list.h"

#include "base/fd.h"
#include "base/file.h"

#include <fcntl.h>

#define LIST "repositories.json"

enum {
    LIST_BYTES_MAX = 16 << 20
};

json_t *warm_list_load(const char *state, GError **error)
{
    g_autofree char *path = g_build_filename(state, LIST, NULL);
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return json_array();
    g_autoptr(GString) text = file_read(AT_FDCWD, path, LIST_BYTES_MAX, error);
    g_autoptr(json_t) list = text ? json_parse(span_of_string(text), error) : NULL;
    bool whole = list && json_take(list, error, "[]");
    const char *word;
    for (size_t i = 0; whole && i < json_array_size(list); i++)
        whole = json_take(json_array_get(list, i), error, "{s:s, s:s}", "repository", &word, "path",
                          &word);
    return whole || fail_prefix(error, "%s: ", path) ? g_steal_pointer(&list) : NULL;
}

bool warm_list_change(const char *state, const char *path, json_t *entry, GError **error)
{
    AUTO_CLOSE int lock = file_lock(state, LOCK_EX, error);
    g_autoptr(json_t) list = lock < 0 ? NULL : warm_list_load(state, error);
    if (!list)
        return false;
    size_t index = 0;
    while (index < json_array_size(list) &&
           !g_str_equal(json_get_string(json_array_get(list, index), "path"), path))
        index++;
    if (json_array_remove(list, index) < 0 && !entry)
        return fail(error, "that repository was not added with `postern repo add`; `postern repo "
                           "ls` lists those that were");
    json_array_insert(list, index, entry);
    g_autofree char *file = g_build_filename(state, LIST, NULL), *text = json_print(list, true);
    return file_replace(file, span_of(text), true, error);
}
