#include "workspace/store.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/spawn.h"
#include "base/tree.h"
#include "workspace/bare.h"
#include "workspace/entries.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

enum {
    /* Every git command opens every pack, so a long chain is started afresh from lower down. */
    PACKS_MAX = 24,
    /* The first view is built on one this many commits back, which an amended commit or a recent
     * branch will share. */
    ANCHOR_DISTANCE = 64,
    NAME_DIGITS = 12,
};

static char *short_hash(const char *text)
{
    char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    hash[NAME_DIGITS] = '\0';
    return hash;
}

char *store_boot_name(void)
{
    g_autofree char *id = NULL;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL);
    return short_hash(id ?: "");
}

/* What a commit reaches depends on where history is cut. */
static char *views_dir(const Store *store)
{
    g_autofree char *name = short_hash(store->repository->shallow ?: "");
    return g_build_filename(store->dir, "views", name, NULL);
}

static GPtrArray *list_packs(const char *view, const char *suffix)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_build_filename(view, "pack", NULL);
    g_autoptr(DIR) dir = tree_open(AT_FDCWD, path);
    for (struct dirent *entry; dir && (entry = tree_next(dir));)
        if (g_str_has_suffix(entry->d_name, suffix))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    return names;
}

/* Each builder holds a shared lock on the directory of drafts. Whoever can have it alone knows
 * that the drafts there are those of dead processes. */
static int lock_drafts(const char *path, GError **error)
{
    if (!file_make_dirs(path, error))
        return -1;
    g_autoptr(DIR) dir = tree_open(AT_FDCWD, path);
    if (dir && flock(dirfd(dir), LOCK_EX | LOCK_NB) == 0)
        for (struct dirent *entry; (entry = tree_next(dir));)
            tree_remove(dirfd(dir), entry->d_name, NULL);
    if (!dir || TEMP_FAILURE_RETRY(flock(dirfd(dir), LOCK_SH)) < 0) {
        error_set_errno(error, "cannot lock %s", path);
        return -1;
    }
    return fcntl(dirfd(dir), F_DUPFD_CLOEXEC, 0);
}

static bool link_packs(const char *from, const char *to, GError **error)
{
    g_autoptr(GPtrArray) names = list_packs(from, "");
    if (names->len == 0)
        return fail(error, "%s has no packs; remove it", from);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *old = g_build_filename(from, "pack", names->pdata[i], NULL);
        g_autofree char *new = g_build_filename(to, "pack", names->pdata[i], NULL);
        if (link(old, new) < 0)
            return fail_errno(error, "cannot link %s", old);
    }
    return true;
}

StoreDraft *store_draft_new(const Store *store, const char *parent, GError **error)
{
    g_autofree char *drafts = g_build_filename(store->dir, "drafts", NULL);
    g_autofree char *name = g_uuid_string_random();
    g_autoptr(StoreDraft) draft = g_new0(StoreDraft, 1);
    draft->path = g_build_filename(drafts, name, NULL);
    draft->lock_fd = lock_drafts(drafts, error);
    if (draft->lock_fd < 0 || !bare_make_dir(BARE_DIR(draft->path), "pack", error) ||
        !bare_write(BARE_DIR(draft->path), "shallow", store->repository->shallow, error) ||
        (parent && !link_packs(parent, draft->path, error)))
        return NULL;
    return g_steal_pointer(&draft);
}

void store_draft_free(StoreDraft *draft)
{
    tree_remove(AT_FDCWD, draft->path, NULL);
    close_fd(&draft->lock_fd);
    g_free(draft->path);
    g_free(draft);
}

static bool publish(const StoreDraft *draft, const char *view, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(view);
    if (!file_make_dirs(parent, error))
        return false;
    /* Whoever got there first made the same view. */
    if (rename(draft->path, view) < 0 && errno != ENOTEMPTY && errno != EEXIST)
        return fail_errno(error, "cannot make %s", view);
    return true;
}

char *store_draft_keep(const Store *store, StoreDraft *draft, const char *name, GError **error)
{
    g_autofree char *views = views_dir(store), *boot = store_boot_name();
    g_autofree char *view = g_strdup_printf("%s/%s-%s", views, name, boot);
    return publish(draft, view, error) ? g_steal_pointer(&view) : NULL;
}

/* The user's objects through a git directory of ours, where no setting of theirs applies. */
static char *make_source(const Store *store, GError **error)
{
    const Repository *repository = store->repository;
    g_autofree char *git_dir = g_build_filename(store->scratch_dir, "source.git", NULL);
    BareSpec spec = {.sha256 = repository->sha256,
                     .borrow = GIT_ARGS(repository->objects_dir),
                     .shallow = repository->shallow};
    return bare_create(BARE_DIR(git_dir), &spec, error) ? g_steal_pointer(&git_dir) : NULL;
}

/* `input` has a line for each object or, if `walks`, for each revision. */
static bool pack_into(const Store *store, const char *source_dir, const StoreDraft *draft,
                      const char *input, bool walks, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "pack-objects", "-q", "--delta-base-offset", "--compression=1",
                            walks ? "--revs" : "--non-empty", NULL);
    g_autoptr(GPtrArray) packs = list_packs(draft->path, ".pack");
    for (guint i = 0; i < packs->len; i++)
        g_strv_builder_add_many(builder, "--keep-pack", packs->pdata[i], NULL);
    g_autofree char *prefix = g_build_filename(draft->path, "pack", "pack", NULL);
    g_strv_builder_add(builder, prefix);
    g_auto(GStrv) args = g_strv_builder_end(builder);

    g_autofree char *own = g_strconcat("GIT_OBJECT_DIRECTORY=", draft->path, NULL);
    g_autofree char *quoted = bare_quote(store->repository->objects_dir);
    g_autofree char *borrowed = g_strconcat("GIT_ALTERNATE_OBJECT_DIRECTORIES=", quoted, NULL);
    Git git = {.git_dir = source_dir, .env = GIT_ARGS(own, borrowed)};
    g_autoptr(GString) output =
        git_run(&git, (const char *const *)args, span_of(input), NULL, error);
    return output != NULL;
}

bool store_draft_copy(const Store *store, const StoreDraft *draft, const char *ids, GError **error)
{
    g_autofree char *git_dir = make_source(store, error);
    return git_dir && pack_into(store, git_dir, draft, ids, false, error);
}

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
        g_autoptr(GPtrArray) packs = list_packs(view, ".pack");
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

/* Adds what `revisions` reach and the draft lacks. */
static bool fill(const Store *store, const Git *source, const StoreDraft *draft,
                 const char *revisions, GError **error)
{
    /* Left to itself, pack-objects would stop at the first tree that was never fetched. */
    bool partial = store->repository->partial;
    const char *const *list = GIT_ARGS("rev-list", "--objects", "--missing=allow-any", "--stdin");
    g_autoptr(GString) input =
        partial ? git_run(source, list, span_of(revisions), NULL, error) : g_string_new(revisions);
    return input && pack_into(store, source->git_dir, draft, input->str, !partial, error);
}

/* `parent` is the name of a view, or empty. */
static bool build(const Store *store, const Git *source, const char *name, const char *parent,
                  const char *revisions, GError **error)
{
    g_autofree char *views = views_dir(store);
    g_autofree char *parent_view = *parent ? g_build_filename(views, parent, NULL) : NULL;
    g_autofree char *view = g_build_filename(views, name, NULL);
    g_autoptr(StoreDraft) draft = store_draft_new(store, parent_view, error);
    return draft && fill(store, source, draft, revisions, error) && publish(draft, view, error);
}

static bool add_history(const Store *store, const Git *source, const char *commit, GError **error)
{
    g_autofree char *views = views_dir(store);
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
    g_autofree char *git_dir = make_source(store, error);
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
    g_autoptr(GPtrArray) packs = list_packs(repository->objects_dir, ".pack");
    g_ptr_array_add(packs, NULL);
    g_autofree char *list = g_strjoinv(" ", (char **)packs->pdata), *hash = short_hash(list);
    return g_strconcat(commit, "+", hash, NULL);
}

char *store_view(const Store *store, const char *commit, GError **error)
{
    g_autofree char *views = views_dir(store), *name = view_name(store->repository, commit);
    g_autofree char *view = g_build_filename(views, name, NULL);
    /* Its time is that of its last use. */
    if (utimensat(AT_FDCWD, view, NULL, 0) < 0 && !add_view(store, commit, name, error)) {
        g_prefix_error(error, "cannot copy the history of %s: ", store->repository->root);
        return NULL;
    }
    return g_steal_pointer(&view);
}
