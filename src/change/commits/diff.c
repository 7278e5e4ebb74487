#include "change/commits/diff.h"

#include "change/commits/merge.h"
#include "change/commits/selection.h"

bool diff_write(const Git *git, const char *from, const char *to, DiffFormat format,
                const char *const *selection, int out_fd, GError **error)
{
    static const char *const flags[][2] = {[DIFF_READABLE] = {"-p", "--abbrev"},
                                           [DIFF_BINARY] = {"-p", "--binary"},
                                           [DIFF_STAT] = {"--stat", "--no-color"}};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "--literal-pathspecs", "diff-tree", "-r", "-M",
                            flags[format][0], flags[format][1], from, to, "--", NULL);
    if (selection && !g_strv_contains(selection, ""))
        g_strv_builder_addv(builder, (const char **)selection);
    g_auto(GStrv) args = g_strv_builder_end(builder);
    return git_run_fds(git, (const char *const *)args, -1, out_fd, NULL, error);
}

bool change_set_diff(const ChangeSet *changes, DiffFormat format, const char *const *selection,
                     int out_fd, GError **error)
{
    g_autoptr(Merger) merger = merger_open(changes, error);
    g_autoptr(Entries) changed = entries_new();
    if (!merger ||
        (selection &&
         !entries_diff(&merger->git, merger->from, merger->tip, NULL, changed, error)) ||
        !selection_check(selection, changed, error))
        return false;
    return diff_write(&merger->git, merger->from, merger->tip, format, selection, out_fd, error);
}
