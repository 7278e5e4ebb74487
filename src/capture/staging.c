#include "capture/staging.h"

#include "base/file.h"
#include "workspace/git/view_info.h"
#include "workspace/git/work_tree.h"
#include "workspace/store/store.h"

/* Whether the run wrote its index. The supervisor wrote capture's notes after the first index. */
static bool was_written(const Context *context)
{
    struct stat index, note;
    return work_tree_stat(context->run_repo.tree_fd, ".git/index", &index, NULL) &&
           stat(CAPTURE_NOTES "/" CAPTURE_NOTE_AUTHOR, &note) == 0 &&
           file_time_is_before(note.st_mtim, index.st_mtim);
}

bool staging_has_changed(const Context *context)
{
    g_auto(ViewInfo) info = {0};
    g_autoptr(IndexFile) now =
        was_written(context) ? run_repo_index(&context->run_repo, context->sha256) : NULL;
    if (!now || !view_info_read(&info, STORE_INSIDE, NULL))
        return false;
    g_autoptr(GBytes) bytes =
        g_string_free_to_bytes(index_edits_apply(info.to_index, context->checkout_index));
    g_autoptr(IndexFile) given = index_file_parse(bytes, context->sha256, NULL);
    for (size_t i = 0; given && i < MIN(given->count, now->count); i++) {
        Entry before = index_file_entry(given, &given->items[i]);
        Entry after = index_file_entry(now, &now->items[i]);
        if (!g_str_equal(given->items[i].path, now->items[i].path) || !entry_equal(&before, &after))
            return true;
    }
    return given && given->count != now->count;
}
