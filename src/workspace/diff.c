#include "workspace/merge.h"

bool change_set_diff(const ChangeSet *changes, bool binary, int out_fd, GError **error)
{
    g_autoptr(Merger) merger = merger_open(changes, error);
    return merger && git_run_fds(&merger->git,
                                 GIT_ARGS("diff-tree", "-M", binary ? "--binary" : "--abbrev", "-p",
                                          merger->from, merger->tip, "--"),
                                 -1, out_fd, NULL, error);
}
