#include "state/thread_files.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "state/cleanup.h"

#include <fcntl.h>

#define COMMAND_LINE "thread.json"
#define IDLE "idle"

enum {
    COMMAND_LINE_BYTES_MAX = 16 << 20
};

void thread_remove_command_line(const Scratch *scratch)
{
    unlinkat(scratch->lock, COMMAND_LINE, 0);
}

json_t *thread_load_command_line(const char *state, const char *id, GError **error)
{
    g_autofree char *path = state_scratch_path(state, id, COMMAND_LINE);
    g_autoptr(GString) text = file_read(AT_FDCWD, path, COMMAND_LINE_BYTES_MAX, error);
    return text ? json_parse(span_of_string(text), error) : NULL;
}

bool thread_mark_idle(const Scratch *scratch, bool durable, GError **error)
{
    g_autofree char *path = scratch_path(scratch, IDLE);
    return (!durable || syncfs(scratch->lock) == 0 ||
            fail_errno(error, "cannot write out %s", scratch->path)) &&
           file_replace(path, span_of(""), false, error);
}

bool thread_is_marked_idle(const char *state, const char *id)
{
    g_autofree char *path = state_scratch_path(state, id, IDLE);
    return access(path, F_OK) == 0;
}

bool thread_clean_scratch(const Scratch *scratch, GError **error)
{
    static const char *const kept[] = {COMMAND_LINE, SCRATCH_WORKSPACE, SCRATCH_LAYER, NULL};
    g_autoptr(DIR) dir = tree_open(AT_FDCWD, scratch->path);
    if (!dir)
        return fail_errno(error, "cannot open %s", scratch->path);
    for (struct dirent *entry; (entry = tree_next(dir));)
        if (!g_strv_contains(kept, entry->d_name) && !tree_remove(dirfd(dir), entry->d_name, error))
            return false;
    return true;
}
