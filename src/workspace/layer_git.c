#include "workspace/layer_git.h"

#include "base/tree.h"
#include "workspace/include.h"
#include "workspace/repository.h"
#include "workspace/workspace_state.h"

#include <fcntl.h>

#define MESSAGE "The inputs of the setup"
#define DATE "2000-01-01T00:00:00Z"

static const char config[] = "[core]\n\tbare = false\n\tfsync = none\n\tcompression = 0\n"
                             "[user]\n\tname = Postern\n\temail = setup@postern.invalid\n"
                             "[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n";

/* The run's own .git has this tag too, since every run gets the tags in its history. */
char *layer_git_find_tag(const Workspace *workspace)
{
    Git user = repository_git(workspace->root);
    return git_line(&user,
                    GIT_ARGS("describe", "--tags", "--abbrev=0", "--match=*[0-9]*", "--exclude=-*",
                             workspace->snapshot.head),
                    NULL)
               ?: g_strdup("");
}

char *layer_git_tag_key(const Workspace *workspace)
{
    const char *head = workspace->snapshot.head, *tags = workspace->tag_refs;
    return head && tags && *tags ? g_strconcat(head, "\n", tags, NULL) : NULL;
}

static bool commit_tree(const char *git_dir, const char *tree, const char *tag, GError **error)
{
    Git git = {.cwd = tree,
               .git_dir = git_dir,
               .env = GIT_ARGS("GIT_AUTHOR_DATE=" DATE, "GIT_COMMITTER_DATE=" DATE)};
    return git_run_fds(&git, GIT_ARGS("add", "--all", "--force"), -1, -1, NULL, error) &&
           git_run_fds(&git, GIT_ARGS("commit", "--quiet", "--allow-empty", "-m", MESSAGE), -1, -1,
                       NULL, error) &&
           (!*tag ||
            git_run_fds(&git, GIT_ARGS("tag", "-m", MESSAGE, "--", tag), -1, -1, NULL, error));
}

/* The repository is made elsewhere and then copied, which gives its files to the run's user. */
bool layer_git_create(const char *tree, const Workspace *workspace, const char *tag, GError **error)
{
    const Identity *owner = &workspace->checkout.identity;
    g_autofree char *draft = workspace_scratch_path(workspace, "setup");
    g_autofree char *git_dir = g_build_filename(draft, ".git", NULL);
    g_autoptr(GPtrArray) copied = g_ptr_array_new_with_free_func(g_free);
    Inclusion inclusion = {draft, &(BareDir){tree, owner->uid, owner->gid}, &(IndexFile){0},
                           copied};
    BareSpec spec = {.head = "ref: refs/heads/main\n", .config = config};
    return (bare_make_dir(BARE_DIR(draft), ".git/hooks", error) &&
            bare_make_dir(BARE_DIR(draft), ".git/info", error) &&
            bare_create(BARE_DIR(git_dir), &spec, error) &&
            commit_tree(git_dir, tree, tag, error) &&
            include_copy_path(&inclusion, ".git", error) && tree_remove(AT_FDCWD, draft, error)) ||
           fail_prefix(error, "cannot make a git repository of the inputs: ");
}
