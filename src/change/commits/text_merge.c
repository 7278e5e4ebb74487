#include "change/commits/text_merge.h"

#include "base/fd.h"

#include <fcntl.h>

enum {
    BINARY_PROBE_BYTES = 8000,
    CONFLICT_COUNT_MAX = 127 /* the highest status of `git merge-file` that is no failure */
};

bool text_merge_is_binary(Span content)
{
    return content.len > 0 && memchr(content.data, '\0', MIN(content.len, BINARY_PROBE_BYTES));
}

/* `git merge-file` has one status for a binary file and for a failed write. */
static bool find_binary(const char *dir, bool *found, GError **error)
{
    *found = false;
    for (const char *const *name = GIT_ARGS("base", "ours", "theirs"); *name && !*found; name++) {
        g_autofree char *path = g_build_filename(dir, *name, NULL);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        char start[BINARY_PROBE_BYTES];
        ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof start);
        if (size < 0)
            return fail_errno(error, "cannot read %s", path);
        *found = text_merge_is_binary((Span){start, (size_t)size});
    }
    return true;
}

bool text_merge(const Git *git, MergeStyle style, bool *merged, GError **error)
{
    static const char *const flags[] = {[MERGE_STRICT] = "--no-diff3",
                                        [MERGE_OURS] = "--ours",
                                        [MERGE_THEIRS] = "--theirs",
                                        [MERGE_MARKERS] = "--no-diff3"};
    bool is_binary;
    *merged = false;
    if (!find_binary(git->cwd, &is_binary, error))
        return false;
    if (is_binary)
        return true;
    g_autoptr(GError) cause = NULL;
    int status = -1;
    git_run_fds(git,
                GIT_ARGS("merge-file", flags[style], "-L", "yours", "-L", "base", "-L", "run",
                         "ours", "base", "theirs"),
                -1, -1, &status, &cause);
    if (status < 0 || status > CONFLICT_COUNT_MAX) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    *merged = status == 0 || style == MERGE_MARKERS;
    return true;
}
