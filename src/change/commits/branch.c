/* The functions of change_set.h: a change set as commits on a new branch, or ready to be pushed. */
#include "change/commits/replay.h"
#include "change/commits/signing.h"

static bool check_name(const Git *user, const char *name, const char *ref, GError **error)
{
    int status;
    if (!git_run_fds(user, GIT_ARGS("check-ref-format", ref), -1, -1, &status, error))
        return false;
    if (status != 0 || name[0] == '-' || g_str_equal(name, "HEAD") || g_str_equal(name, "@"))
        return fail(error, "\"%s\" is not a valid branch name", name);
    if (!git_run_fds(user, GIT_ARGS("show-ref", "--verify", "--quiet", ref), -1, -1, &status,
                     error))
        return false;
    g_autofree char *current = git_line(user, GIT_ARGS("symbolic-ref", "--quiet", "HEAD"), NULL);
    if (status == 0 || g_strcmp0(current, ref) == 0)
        return fail(error, "the branch %s already exists; choose another name", name);
    return true;
}

static bool send_objects(const Merger *merger, const Git *user, const char *tip, GError **error)
{
    /* The user may have rewritten and pruned the old HEAD since. */
    bool has_head = merger->head && git_run_fds(user,
                                                GIT_ARGS("rev-list", "--quiet", "--objects",
                                                         merger->head, "--not", "--all"),
                                                -1, -1, NULL, NULL);
    g_autofree char *revisions =
        g_strconcat(tip, "\n", has_head ? "^" : NULL, merger->head, "\n", NULL);
    return merger_send_objects(merger, user, revisions, error);
}

static char *describe_left_out(Entries *left_out)
{
    g_autofree char *names = merger_name_paths(left_out);
    return *names ? g_strdup_printf(
                        "the run had committed your uncommitted work in %s, and that work is left "
                        "out\nto get the commits as the run made them: postern apply --commits",
                        names)
                  : NULL;
}

bool change_set_branch(const ChangeSet *changes, const char *name, char **notice, GError **error)
{
    g_autoptr(Merger) merger = merger_open(changes, error);
    g_autoptr(Repository) repository = merger ? merger_open_repository(merger, error) : NULL;
    if (!repository)
        return false;
    Git user = repository_git(repository->root);
    g_autofree char *ref = g_strconcat("refs/heads/", name, NULL);
    if (!check_name(&user, name, ref, error))
        return false;
    g_autoptr(Entries) left_out = entries_new();
    g_autofree char *replayed = replay_for_branch(merger, left_out, error);
    *notice = describe_left_out(left_out);
    Signing signing = {repository->root, &merger->git, replayed, GIT_ARGS(merger->from)};
    g_autofree char *tip = replayed ? signing_sign(&signing, error) : NULL;
    /* The empty old value makes git refuse a branch that has appeared meanwhile. */
    return tip && send_objects(merger, &user, tip, error) &&
           git_run_fds(&user,
                       GIT_ARGS(REPOSITORY_NO_HOOKS, "update-ref", "-m", "postern", ref, tip, ""),
                       -1, -1, NULL, error);
}

bool change_set_on_head(const ChangeSet *changes, OnHead *commits, GError **error)
{
    g_autoptr(Merger) merger = merger_open(changes, error);
    g_autoptr(Entries) left_out = entries_new();
    if (!merger || !(commits->tip = replay_on_head(merger, left_out, error)))
        return false;
    commits->notice = describe_left_out(left_out);
    commits->objects_dir = g_build_filename(merger->git_dir, "objects", NULL);
    return true;
}

void on_head_clear(OnHead *commits)
{
    g_free(commits->tip);
    g_free(commits->objects_dir);
    g_free(commits->notice);
}
