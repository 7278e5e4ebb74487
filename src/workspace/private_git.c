#include "workspace/private_git.h"

#include "base/fd.h"
#include "workspace/checkout.h"
#include "workspace/include.h"

#include <fcntl.h>

static void append_setting(GString *config, const char *name, const char *value)
{
    g_string_append_printf(config, "\t%s = \"", name);
    for (const char *at = value; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(config, '\\');
        g_string_append_c(config, *at);
    }
    g_string_append(config, "\"\n");
}

static char *make_config(const Repository *repository, bool pushes)
{
    g_autofree char *name = repository_user_name(repository);
    g_autofree char *email = repository_user_email(repository);
    GString *config = g_string_new("[core]\n\tbare = false\n\tlogAllRefUpdates = true\n[user]\n");
    append_setting(config, "name", name);
    append_setting(config, "email", email);
    /* A collection in the background could be cut off halfway when the run ends. */
    g_string_append(config, "[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n");
    g_string_append(config, checkout_sparse_config(repository));
    if (repository->origin) {
        g_string_append(config, "[remote \"origin\"]\n");
        append_setting(config, "url", repository->origin);
        append_setting(config, "fetch", "+refs/heads/*:refs/remotes/origin/*");
    }
    if (pushes)
        g_string_append(config, "[push]\n\tdefault = current\n\tautoSetupRemote = true\n");
    /* Without a promisor, git will not commit a tree that names a file which was never fetched. */
    if (repository->partial)
        g_string_append(config, "[remote \"unfetched\"]\n\tpromisor = true\n");
    return g_string_free(config, FALSE);
}

static bool copy_in(const BareDir *dir, const char *name, const char *path, GError **error)
{
    AUTO_CLOSE int to_fd = bare_open(dir, name, error);
    if (to_fd < 0)
        return false;
    AUTO_CLOSE int from_fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (from_fd < 0 || !include_copy_bytes(from_fd, to_fd))
        return fail_errno(error, "cannot copy %s", path);
    return true;
}

static bool add_tags(const BareDir *dir, const Tags *tags, GError **error)
{
    static const char *const suffixes[] = {".pack", ".idx"};
    for (size_t i = 0; tags->pack && i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = g_strconcat(tags->pack, suffixes[i], NULL);
        g_autofree char *name = g_strconcat("objects/pack", strrchr(path, '/'), NULL);
        if (!copy_in(dir, name, path, error))
            return false;
    }
    return bare_write(dir, "packed-refs", tags->packed_refs, error);
}

/* As far as the run's history has it. `gh pr create --fill` compares with it. */
static bool add_upstream(const BareDir *dir, const PrivateGit *source, GError **error)
{
    const Snapshot *snapshot = source->snapshot;
    if (!source->push_branch || !snapshot->branch || !snapshot->head)
        return true;
    Git user = repository_git(source->repository->root);
    g_autofree char *ref = g_strconcat("refs/remotes/origin/", snapshot->branch, NULL);
    bool is_mirror = !repository_setting(source->repository, "remote.origin.fetch");
    g_autofree char *id = is_mirror
                              ? g_strdup(snapshot->head)
                              : git_line(&user, GIT_ARGS("merge-base", snapshot->head, ref), NULL);
    g_autofree char *line = g_strconcat(id, "\n", NULL);
    return !id || bare_write(dir, ref, line, error);
}

static bool add_index(const BareDir *dir, const PrivateGit *source, GError **error)
{
    g_autoptr(IndexEdits) edits = snapshot_read_index_edits(source->snapshot, error);
    if (!edits || g_tree_nnodes(edits) == 0)
        return edits && copy_in(dir, "index", source->index_path, error);
    g_autoptr(IndexFile) manifest =
        index_file_read(AT_FDCWD, source->index_path, source->repository->sha256, error);
    g_autoptr(GString) index = manifest ? index_edits_apply(edits, manifest) : NULL;
    AUTO_CLOSE int fd = index ? bare_open(dir, "index", error) : -1;
    return fd >= 0 && fd_write_all(fd, span_of_string(index), error);
}

bool private_git_create(const BareDir *dir, const PrivateGit *source, GError **error)
{
    const Repository *repository = source->repository;
    const char *branch = source->snapshot->branch;
    g_autofree char *config = make_config(repository, source->push_branch != NULL);
    /* NULL before the first commit, which leaves the branch unborn. */
    g_autofree char *head = g_strconcat(source->snapshot->head, "\n", NULL);
    g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *current = g_strconcat("refs/heads/", source->push_branch ?: branch, NULL);
    g_autofree char *symbolic = g_strconcat("ref: ", current, "\n", NULL);
    BareSpec spec = {.sha256 = repository->sha256,
                     .head = branch || source->push_branch ? symbolic : head,
                     .config = config,
                     .borrow = GIT_ARGS(source->store),
                     .shallow = repository->shallow};
    return bare_create(dir, &spec, error) && (!branch || bare_write(dir, ref, head, error)) &&
           (!source->push_branch || bare_write(dir, current, head, error)) &&
           add_upstream(dir, source, error) && bare_make_dir(dir, "hooks", error) &&
           bare_write(dir, "info/exclude", source->excludes, error) &&
           bare_write(dir, "info/sparse-checkout", repository->sparse, error) &&
           add_tags(dir, source->tags, error) && add_index(dir, source, error);
}
