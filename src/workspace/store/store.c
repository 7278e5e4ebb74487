#include "workspace/store/store.h"

#include "base/spawn.h"
#include "workspace/git/entries.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* Every git command opens every pack, so a long chain is started afresh from lower down. */
    PACKS_MAX = 24,
    /* The first view is built on one this many commits back, which an amended commit or a recent
     * branch will share. */
    ANCHOR_DISTANCE = 64,
};

/* Walks back from `commit` only as far as the first ancestor with a view to build on. */
static bool find_ancestor(const Git *git, const char *views, const char *commit,
                          char ancestor[ID_TEXT_SIZE], GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot start git");
    pid_t pid = git_start(git, GIT_ARGS("rev-list", commit, "--"), (int[]){-1, ends[1], -1}, error);
    close(ends[1]);
    FILE *commits = fdopen(ends[0], "r");
    guint packs_max = PACKS_MAX;
    *ancestor = '\0';
    for (char line[ID_TEXT_SIZE + 1]; commits && !*ancestor && fgets(line, sizeof line, commits);) {
        g_autofree char *view = g_build_filename(views, g_strchomp(line), NULL);
        g_autoptr(GPtrArray) packs = store_list_packs(view, ".pack");
        if (packs->len >= packs_max)
            packs_max = PACKS_MAX / 2;
        else if (packs->len > 0)
            g_strlcpy(ancestor, line, ID_TEXT_SIZE);
    }
    (void)(commits ? fclose(commits) : close(ends[0]));
    if (pid > 0)
        spawn_wait(pid);
    return pid > 0;
}

/* Adds the objects that `revisions` reach and that the new view still lacks. */
static bool fill(const Store *store, const Git *source, const ViewBuilder *builder,
                 const char *revisions, GError **error)
{
    /* Left to itself, pack-objects would stop at the first tree that was never fetched. */
    bool partial = store->repository->partial;
    const char *const *list = GIT_ARGS("rev-list", "--objects", "--missing=allow-any", "--stdin");
    g_autoptr(GString) input =
        partial ? git_run(source, list, span_of(revisions), NULL, error) : g_string_new(revisions);
    return input && view_builder_pack(store, source->git_dir, builder, input->str, !partial, error);
}

/* Makes the view `name` from the view named `parent`, which may be "", and `revisions`. */
static bool build(const Store *store, const Git *source, const char *name, const char *parent,
                  const char *revisions, GError **error)
{
    g_autofree char *views = store_path(store, NULL);
    g_autofree char *parent_view = *parent ? g_build_filename(views, parent, NULL) : NULL;
    g_autofree char *view = g_build_filename(views, name, NULL);
    g_autoptr(ViewBuilder) builder = view_builder_new(store, parent_view, error);
    return builder && fill(store, source, builder, revisions, error) &&
           view_builder_finish(builder, view, error);
}

static bool add_history(const Store *store, const Git *source, const char *commit, GError **error)
{
    g_autofree char *views = store_path(store, NULL);
    char ancestor[ID_TEXT_SIZE];
    if (!find_ancestor(source, views, commit, ancestor, error))
        return false;
    if (g_str_equal(ancestor, commit))
        return true;
    if (!*ancestor) {
        g_autofree char *name = g_strdup_printf("%s~%d", commit, ANCHOR_DISTANCE);
        g_autofree char *anchor = git_line(source, GIT_ARGS("rev-parse", "--verify", name), NULL);
        if (anchor && !build(store, source, anchor, "", anchor, error))
            return false;
        g_strlcpy(ancestor, anchor ?: "", sizeof ancestor);
    }
    g_autofree char *revisions = g_strconcat(commit, *ancestor ? "\n^" : NULL, ancestor, NULL);
    return build(store, source, commit, ancestor, revisions, error);
}

static bool add_view(const Store *store, const char *commit, const char *name, GError **error)
{
    const Repository *repository = store->repository;
    g_autofree char *git_dir = store_source_dir(store, error);
    Git source = {.git_dir = git_dir};
    g_autofree char *tree = g_strconcat(commit, "^{tree}", NULL);
    return git_dir && add_history(store, &source, commit, error) &&
           (!repository->partial || build(store, &source, name, commit, tree, error));
}

/* A partial clone may have fetched more of a commit's files since its view was made. It therefore
 * gets a further view on top, for each set of packs that it has had. */
static char *view_name(const Repository *repository, const char *commit)
{
    if (!repository->partial)
        return g_strdup(commit);
    g_autoptr(GPtrArray) packs = store_list_packs(repository->objects_dir, ".pack");
    g_ptr_array_add(packs, NULL);
    g_autofree char *list = g_strjoinv(" ", (char **)packs->pdata), *hash = store_hash(list);
    return g_strdup_printf("%s+%.12s", commit, hash);
}

char *store_view(const Store *store, const char *commit, GError **error)
{
    g_autofree char *name = view_name(store->repository, commit), *view = store_path(store, name);
    if (!store_touch(view) && !add_view(store, commit, name, error)) {
        g_prefix_error(error, "cannot copy the history of %s: ", store->repository->root);
        return NULL;
    }
    return g_steal_pointer(&view);
}

/* The name of a view that is known by a text, and not by a commit. */
static char *name_for(const Store *store, const char *kind, const char *text)
{
    g_autofree char *hash = store_hash(text), *name = g_strdup_printf("%s-%.40s", kind, hash);
    return view_name(store->repository, name);
}

/* Links what `tip` reaches and `head` does not. That pack is kept under the tip and its merge
 * bases with `head`, so it serves again after a commit on top of `head`. */
static bool link_branch(const Store *store, const Git *source, const ViewBuilder *builder,
                        const char *head, const char *tip, GError **error)
{
    g_autoptr(GString) bases = head ? git_run(source, GIT_ARGS("merge-base", "--all", head, tip),
                                              span_of(""), &(int){0}, error)
                                    : g_string_new("");
    if (!bases || g_str_has_prefix(bases->str, tip))
        return bases != NULL;
    g_autoptr(GString) revisions = g_string_new(tip);
    for (Span rest = span_of_string(bases), id; span_take(&rest, '\n', &id);)
        g_string_append_printf(revisions, "\n^%.*s", (int)id.len, id.data);
    g_autofree char *name = name_for(store, "branch", revisions->str);
    g_autofree char *part = store_path(store, name);
    return (store_touch(part) || build(store, source, name, "", revisions->str, error)) &&
           view_builder_link_packs(builder, part, error);
}

char *store_view_with(const Store *store, const char *head, const char *head_view,
                      char *const *tips, GError **error)
{
    g_autofree char *list = g_strjoinv(" ", (char **)tips);
    g_autofree char *key = g_strjoin(" ", head ?: "", list, NULL);
    g_autofree char *name = name_for(store, "refs", key), *view = store_path(store, name);
    if (store_touch(view))
        return g_steal_pointer(&view);
    g_autofree char *git_dir = store_source_dir(store, error);
    g_autoptr(ViewBuilder) builder = git_dir ? view_builder_new(store, head_view, error) : NULL;
    for (; builder && *tips; tips++)
        if (!link_branch(store, &(Git){.git_dir = git_dir}, builder, head, *tips, error))
            return NULL;
    return builder && view_builder_finish(builder, view, error) ? g_steal_pointer(&view) : NULL;
}

bool store_add_blobs(const Store *store, const ViewBuilder *builder, const char *ids,
                     GError **error)
{
    g_autofree char *name = name_for(store, "blobs", ids), *part = store_path(store, name);
    if (!store_touch(part)) {
        g_autofree char *git_dir = store_source_dir(store, error);
        g_autoptr(ViewBuilder) own = git_dir ? view_builder_new(store, NULL, error) : NULL;
        if (!own || !view_builder_pack(store, git_dir, own, ids, false, error) ||
            !view_builder_finish(own, part, error))
            return false;
    }
    return view_builder_link_packs(builder, part, error);
}
