#include "workspace/private_git.h"

#include "base/fd.h"
#include "workspace/checkout.h"
#include "workspace/git/view_info.h"
#include "workspace/include.h"

#include <fcntl.h>

static void append_quoted(GString *config, const char *text)
{
    g_string_append_c(config, '"');
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '\n')
            g_string_append_c(config, '\\');
        g_string_append_c(config, *at == '\n' ? 'n' : *at);
    }
    g_string_append_c(config, '"');
}

static void append_setting(GString *config, const char *name, const char *value)
{
    g_string_append_printf(config, "\t%s = ", name);
    append_quoted(config, value);
    g_string_append_c(config, '\n');
}

static void append_section(GString *config, const char *kind, const char *name)
{
    g_string_append_printf(config, "[%s ", kind);
    append_quoted(config, name);
    g_string_append(config, "]\n");
}

static void append_fetch_rule(GString *config, const char *remote)
{
    g_autofree char *rule = g_strdup_printf("+refs/heads/*:refs/remotes/%s/*", remote);
    append_section(config, "remote", remote);
    append_setting(config, "fetch", rule);
}

/* Sets the branch's upstream, if the run has that ref. The remote's URL is not given. */
static void append_upstream(GString *config, const PrivateGit *source, const char *branch)
{
    g_auto(Upstream) upstream = {0};
    if (!refs_find_upstream(source->repository, branch, &upstream) ||
        !json_object_get(source->snapshot->refs, upstream.ref))
        return;
    append_section(config, "branch", branch);
    append_setting(config, "remote", upstream.remote);
    append_setting(config, "merge", upstream.merge);
    g_autofree char *rule = g_strdup_printf(":refs/remotes/%s/*", upstream.remote);
    if (!g_str_equal(upstream.remote, ".") && !strstr(config->str, rule))
        append_fetch_rule(config, upstream.remote);
}

/* A submodule's files are in place already, so `git submodule update` has nothing to do. */
static void append_external(GString *config, const PrivateGit *source, const ViewInfo *info)
{
    for (char **name = info->submodules; *name; name++) {
        append_section(config, "submodule", *name);
        append_setting(config, "update", "none");
    }
    if (!info->has_lfs_content)
        return;
    append_section(config, "filter", "lfs");
    for (const char *const *way = GIT_ARGS("clean", "smudge"); *way; way++) {
        g_autofree char *command =
            g_strdup_printf("sh %s/" VIEW_LFS_FILTER " %s", source->store, *way);
        append_setting(config, *way, command);
    }
}

static char *make_config(const PrivateGit *source, const ViewInfo *info)
{
    const Repository *repository = source->repository;
    g_autofree char *name = repository_user_name(repository);
    g_autofree char *email = repository_user_email(repository);
    GString *config = g_string_new("[core]\n\tbare = false\n\tlogAllRefUpdates = true\n[user]\n");
    append_setting(config, "name", name);
    append_setting(config, "email", email);
    /* A collection in the background could be cut off halfway when the run ends. */
    g_string_append(config, "[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n");
    g_string_append(config, checkout_sparse_config(repository));
    if (repository->origin) {
        append_fetch_rule(config, "origin");
        append_setting(config, "url", repository->origin);
    }
    const char *ref;
    json_t *id;
    json_object_foreach (source->snapshot->refs, ref, id)
        if (g_str_has_prefix(ref, REFS_HEADS))
            append_upstream(config, source, ref + strlen(REFS_HEADS));
    append_external(config, source, info);
    if (source->push_branch)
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

static bool add_tag_objects(const BareDir *dir, const Tags *tags, GError **error)
{
    static const char *const suffixes[] = {".pack", ".idx"};
    for (size_t i = 0; tags->pack && i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = g_strconcat(tags->pack, suffixes[i], NULL);
        g_autofree char *name = g_strconcat("objects/pack", strrchr(path, '/'), NULL);
        if (!copy_in(dir, name, path, error))
            return false;
    }
    return true;
}

static bool add_refs(const BareDir *dir, const PrivateGit *source, GError **error)
{
    json_t *refs = source->snapshot->refs, *id;
    g_autoptr(GString) packed = g_string_new(source->tags->packed_refs);
    const char *ref;
    json_object_foreach (refs, ref, id)
        g_string_append_printf(packed, "%s %s\n", json_string_value(id), ref);
    g_autofree char *target = refs_origin_head(source->repository);
    g_autofree char *symbolic =
        target && json_object_get(refs, target) ? g_strdup_printf("ref: %s\n", target) : NULL;
    return bare_write(dir, "packed-refs", packed->len ? packed->str : NULL, error) &&
           bare_write(dir, REFS_ORIGIN "HEAD", symbolic, error);
}

/* `gh pr create --fill` compares with the origin's branch. A run that was not given that ref gets
 * the part of it that is in the run's own history. */
static bool add_upstream(const BareDir *dir, const PrivateGit *source, GError **error)
{
    const Snapshot *snapshot = source->snapshot;
    if (!source->push_branch || !snapshot->branch || !snapshot->head)
        return true;
    g_autofree char *ref = g_strconcat(REFS_ORIGIN, snapshot->branch, NULL);
    if (json_object_get(snapshot->refs, ref))
        return true;
    Git user = repository_git(source->repository->root);
    g_autofree char *id = source->repository->is_mirror
                              ? g_strdup(snapshot->head)
                              : git_line(&user, GIT_ARGS("merge-base", snapshot->head, ref), NULL);
    g_autofree char *line = g_strconcat(id, "\n", NULL);
    return !id || bare_write(dir, ref, line, error);
}

static bool add_index(const BareDir *dir, const PrivateGit *source, IndexEdits *edits,
                      GError **error)
{
    if (g_tree_nnodes(edits) == 0)
        return copy_in(dir, "index", source->index_path, error);
    g_autoptr(IndexFile) checkout_index =
        index_file_read(AT_FDCWD, source->index_path, source->repository->sha256, error);
    g_autoptr(GString) index = checkout_index ? index_edits_apply(edits, checkout_index) : NULL;
    AUTO_CLOSE int fd = index ? bare_open(dir, "index", error) : -1;
    return fd >= 0 && fd_write_all(fd, span_of_string(index), error);
}

bool private_git_create(const BareDir *dir, const PrivateGit *source, GError **error)
{
    const Repository *repository = source->repository;
    const char *branch = source->snapshot->branch;
    g_auto(ViewInfo) info = {0};
    if (!view_info_read(&info, source->snapshot->view, error))
        return false;
    g_autofree char *config = make_config(source, &info);
    /* NULL before the first commit, which leaves the branch unborn. */
    g_autofree char *head = g_strconcat(source->snapshot->head, "\n", NULL);
    g_autofree char *ref = g_strconcat(REFS_HEADS, branch, NULL);
    g_autofree char *current = g_strconcat(REFS_HEADS, source->push_branch ?: branch, NULL);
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
           add_tag_objects(dir, source->tags, error) && add_refs(dir, source, error) &&
           add_index(dir, source, info.to_index, error);
}
