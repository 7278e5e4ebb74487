#include "handoff/uncommitted.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define SUBJECT "Hand off work in progress"
/* A split index would write a shared index file into the user's repository. */
#define UNSEEN REPOSITORY_NO_HOOKS, "-c", "core.splitIndex=false"

static char *read_status(const Repository *repository, GError **error)
{
    Git git = repository_git(repository->root);
    return git_line(&git,
                    GIT_ARGS(UNSEEN, "status", "--porcelain=v2", "--no-branch", "--no-show-stash",
                             "--untracked-files=normal", "--ignore-submodules=none"),
                    error);
}

bool uncommitted_find(const Repository *repository, bool *found, GError **error)
{
    g_autofree char *status = read_status(repository, error);
    *found = status && *status;
    return status != NULL;
}

/* The lines are in git-status(1), under "Porcelain Format Version 2". */
static bool check_committable(const Repository *repository, GError **error)
{
    for (const char *const *name = GIT_ARGS("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD",
                                            "rebase-merge", "rebase-apply");
         *name; name++) {
        g_autofree char *path = g_build_filename(repository->git_dir, *name, NULL);
        if (access(path, F_OK) == 0)
            return fail(error, "a merge, a rebase or the like is under way; finish that first");
    }
    g_autofree char *status = read_status(repository, error);
    if (status && g_regex_match_simple("^u ", status, G_REGEX_MULTILINE, 0))
        return fail(error, "some files have conflicts; resolve them first");
    if (status && g_regex_match_simple("^[12] .. S.(M|.U)", status, G_REGEX_MULTILINE, 0))
        return fail(error, "a submodule has uncommitted work, which Postern does not push; commit "
                           "and push it in the submodule first");
    return status != NULL;
}

/* The copy keeps the index's modification time, by which git knows which entries it may trust. */
static bool copy_index(const Repository *repository, const char *to, GError **error)
{
    g_autofree char *from = g_build_filename(repository->git_dir, "index", NULL);
    struct stat info;
    if (stat(from, &info) < 0)
        return errno == ENOENT || fail_errno(error, "cannot read %s", from);
    g_autoptr(GString) bytes = file_read(AT_FDCWD, from, GIT_OUTPUT_MAX, error);
    return bytes && file_replace(to, span_of_string(bytes), false, error) &&
           (utimensat(AT_FDCWD, to, (struct timespec[]){info.st_atim, info.st_mtim}, 0) == 0 ||
            fail_errno(error, "cannot write %s", to));
}

/* Unstages ignored files that were added with `git add --force`. */
static bool drop_ignored(const Git *git, const char *head, GError **error)
{
    int status = 0; /* 1 if there is none */
    g_autoptr(GString) added = git_run(
        git, GIT_ARGS("diff-index", "--cached", "--name-only", "--diff-filter=A", "-z", head, "--"),
        span_of(""), NULL, error);
    g_autoptr(GString) ignored =
        added ? git_run(git, GIT_ARGS("check-ignore", "--no-index", "-z", "--stdin"),
                        span_of_string(added), &status, error)
              : NULL;
    g_autoptr(GString) said =
        ignored ? git_run(git, GIT_ARGS(UNSEEN, "update-index", "--force-remove", "-z", "--stdin"),
                          span_of_string(ignored), NULL, error)
                : NULL;
    return said != NULL;
}

static char *commit_tree(const Repository *repository, const Git *git, const char *tree,
                         const char *head, GError **error)
{
    g_autofree char *name = repository_user_name(repository),
                    *email = repository_user_email(repository),
                    *as_name = g_strconcat("user.name=", name, NULL),
                    *as_email = g_strconcat("user.email=", email, NULL);
    return git_line(
        git,
        GIT_ARGS("-c", as_name, "-c", as_email, "commit-tree", "-p", head, "-m", SUBJECT, tree),
        error);
}

char *uncommitted_commit(const Repository *repository, const char *head, const char *objects_dir,
                         const char *index_path, GError **error)
{
    Git git = repository_git(repository->root);
    g_auto(GStrv) env = g_strdupv((char **)git.env);
    env = g_environ_setenv(env, "GIT_OBJECT_DIRECTORY", objects_dir, TRUE);
    env = g_environ_setenv(env, "GIT_INDEX_FILE", index_path, TRUE);
    git.env = (const char *const *)env;
    if (!check_committable(repository, error) || !copy_index(repository, index_path, error) ||
        !git_run_fds(&git, GIT_ARGS(UNSEEN, "add", "--all"), -1, -1, NULL, error) ||
        !drop_ignored(&git, head, error))
        return NULL;
    g_autofree char *peeled = g_strconcat(head, "^{tree}", NULL),
                    *before = git_line(&git, GIT_ARGS("rev-parse", "--verify", peeled), error),
                    *tree = before ? git_line(&git, GIT_ARGS(UNSEEN, "write-tree"), error) : NULL;
    if (!tree)
        return NULL;
    return g_str_equal(tree, before) ? g_strdup(head)
                                     : commit_tree(repository, &git, tree, head, error);
}
