#include "workspace/checkout.h"

#include "base/fd.h"
#include "base/tree.h"
#include "sandbox/job.h"
#include "workspace/git/bare.h"
#include "workspace/git/view_info.h"
#include "workspace/pool.h"

#include <fcntl.h>

/* In the checkout's git directory. */
#define INDEX_NAME "index"
#define HOLES_INDEX "holes.index"

enum {
    TICK_WAIT_US = 500,
    TICK_TRIES_MAX = 6000,
};

enum {
    LABEL_COMMIT = 1,
    LABEL_VIEW,
    LABEL_PARTS,
};

static char *slot_path(const Checkout *checkout, const char *name)
{
    return g_build_filename(checkout->slot, name, NULL);
}

char *checkout_tree_path(const Checkout *checkout)
{
    return slot_path(checkout, "tree");
}

char *checkout_index_path(const Checkout *checkout)
{
    return slot_path(checkout, "git/" INDEX_NAME);
}

IndexFile *checkout_read_index(const Checkout *checkout, GError **error)
{
    g_autofree char *path = checkout_index_path(checkout);
    return index_file_read(AT_FDCWD, path, checkout->sha256, error);
}

const char *checkout_sparse_config(const Repository *repository)
{
    if (!repository->sparse)
        return "";
    return repository_flag(repository, "core.sparsecheckoutcone")
               ? "[core]\n\tsparseCheckout = true\n\tsparseCheckoutCone = true\n"
               : "[core]\n\tsparseCheckout = true\n";
}

/* A label is "LAYOUT COMMIT VIEW". LAYOUT is a hash of the boot and the sparse patterns, and a
 * checkout can be moved to another commit only while that stays the same. VIEW has the objects from
 * which removed files are restored, so it is empty for a shared slot. */
static char *make_label(const Repository *repository, const char *commit, const char *view)
{
    g_autofree char *boot = store_boot_name();
    g_autofree char *layout =
        g_strconcat(boot, checkout_sparse_config(repository), repository->sparse, NULL);
    g_autofree char *hash = store_hash(layout);
    return g_strdup_printf("%.16s %s %s", hash, commit, view);
}

/* The parts of the slot's label, or NULL if the slot's files cannot be reused. */
static char **split_label(const Checkout *checkout, const Repository *repository)
{
    g_autofree char *empty = make_label(repository, "", "");
    g_auto(GStrv) parts = g_strsplit(checkout->label ?: "", " ", LABEL_PARTS);
    bool usable = g_strv_length(parts) == LABEL_PARTS && g_str_equal(parts[0], g_strchomp(empty));
    return usable ? g_steal_pointer(&parts) : NULL;
}

/* File times advance in ticks. A run that wrote to a file in the same tick as the checkout would
 * leave its ctime unchanged, so this waits for the next tick. */
static bool wait_for_tick(const Checkout *checkout, const char *index_name, GError **error)
{
    g_autofree char *index = g_build_filename(checkout->slot, "git", index_name, NULL);
    struct stat written, now;
    for (int i = 0; i < TICK_TRIES_MAX; i++) {
        if (utimensat(AT_FDCWD, checkout->slot, NULL, 0) < 0 || stat(checkout->slot, &now) < 0 ||
            stat(index, &written) < 0)
            return fail_errno(error, "cannot examine %s", checkout->slot);
        if (now.st_ctime != written.st_ctime || now.st_ctim.tv_nsec != written.st_ctim.tv_nsec)
            return true;
        g_usleep(TICK_WAIT_US);
    }
    return fail(error,
                "file times do not advance in %s, so Postern could not tell what a run changes; "
                "set POSTERN_HOME to a directory on another file system",
                checkout->slot);
}

static bool run_in_sandbox(const Checkout *checkout, const char *view, const char *index_name,
                           const char *const *argv, int in_fd, GError **error)
{
    static const Limits limits = {
        .pids = 512, .memory_bytes = UINT64_C(16) << 30, .millicpus = 16000};
    g_autofree char *tree = checkout_tree_path(checkout), *git_dir = slot_path(checkout, "git");
    g_autofree char *index = g_strconcat("GIT_INDEX_FILE=/.postern/git/", index_name, NULL);
    g_autoptr(MountPlan) mounts = mount_plan_new();
    mount_plan_add(mounts, MOUNT_WRITABLE, "/.postern/tree", tree);
    mount_plan_add(mounts, MOUNT_WRITABLE, "/.postern/git", git_dir);
    mount_plan_add(mounts, MOUNT_READ_ONLY, STORE_INSIDE, view);
    SandboxJob job = {
        .identity = &checkout->identity,
        .limits = &limits,
        .mounts = mounts,
        .argv = argv,
        .env = GIT_ARGS("GIT_DIR=/.postern/git", "GIT_WORK_TREE=/.postern/tree", index,
                        "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"),
        .cwd = "/.postern/tree",
        .fds = &in_fd,
        .fd_count = 1,
    };
    return sandbox_job_run(&job, error) && wait_for_tick(checkout, index_name, error);
}

static bool remove_from_slot(const Checkout *checkout, const char *name, GError **error)
{
    g_autofree char *path = slot_path(checkout, name);
    return tree_remove(AT_FDCWD, path, error);
}

static bool claim(Checkout *checkout, const Store *store, const char *wanted, GError **error)
{
    g_autofree char *pool = g_strdup_printf("%s/%s-%u", store->dir, wanted ? "layers" : "copies",
                                            checkout->identity.uid);
    PoolRequest request = {.dir = pool, .scratch_dir = store->scratch_dir, .share = wanted};
    checkout->sha256 = store->repository->sha256;
    checkout->slot = pool_claim(&request, &checkout->label, error);
    return checkout->slot != NULL;
}

/* Writes an index of the removed files. It also lists every .gitattributes, because git reads those
 * from the index if they are not checked out. */
static bool write_holes_index(const Checkout *checkout, const IndexFile *checkout_index, Span holes)
{
    g_autoptr(Entries) entries = entries_new();
    for (Span path; span_take(&holes, '\0', &path);) {
        const IndexItem *item = index_file_find(checkout_index, path.data);
        if (!item)
            return false;
        Entry entry = index_file_entry(checkout_index, item);
        entries_set(entries, item->path, &entry);
    }
    for (const IndexItem *item = checkout_index->items;
         item < checkout_index->items + checkout_index->count; item++)
        if (g_str_has_suffix(item->path, ".gitattributes")) {
            Entry entry = index_file_entry(checkout_index, item);
            entries_set(entries, item->path, &entry);
        }
    g_autoptr(GString) bytes = index_file_format(entries, checkout->sha256);
    g_autofree char *git_dir = slot_path(checkout, "git");
    BareDir dir = {git_dir, checkout->identity.uid, checkout->identity.gid};
    AUTO_CLOSE int fd = bare_open(&dir, HOLES_INDEX, NULL);
    return fd >= 0 && fd_write_all(fd, span_of_string(bytes), NULL);
}

/* Checks out the removed files again, with an index of just those. Git would rewrite the whole of
 * the main index, and ext4 flushes a file to disk at once when it is renamed over another. */
static bool fill_holes(const Checkout *checkout, const char *view, int holes_fd)
{
    g_autoptr(GString) holes = fd_read_all(holes_fd, GIT_OUTPUT_MAX, NULL);
    g_autoptr(IndexFile) checkout_index = checkout_read_index(checkout, NULL);
    if (!holes || !checkout_index || lseek(holes_fd, 0, SEEK_SET) < 0 ||
        !write_holes_index(checkout, checkout_index, span_of_string(holes)) ||
        !run_in_sandbox(checkout, view, HOLES_INDEX,
                        GIT_ARGS("git", "checkout-index", "-f", "-u", "-z", "--stdin"), holes_fd,
                        NULL))
        return false;
    g_autofree char *filled_path = slot_path(checkout, "git/" HOLES_INDEX);
    g_autofree char *index_path = checkout_index_path(checkout);
    g_autoptr(IndexFile) filled = index_file_read(AT_FDCWD, filled_path, checkout->sha256, NULL);
    return filled &&
           index_file_copy_status(index_path, checkout_index, filled, span_of_string(holes), NULL);
}

bool checkout_claim_copy(Checkout *checkout, const Store *store, GError **error)
{
    if (!claim(checkout, store, NULL, error))
        return false;
    g_auto(GStrv) label = split_label(checkout, store->repository);
    g_autofree char *holes = slot_path(checkout, "holes");
    AUTO_CLOSE int holes_fd = open(holes, O_RDONLY | O_CLOEXEC);
    if (holes_fd < 0 && errno == ENOENT)
        return true;
    /* If the files cannot be restored, checkout_move() checks out everything again. */
    if (!label || holes_fd < 0 || !fill_holes(checkout, label[LABEL_VIEW], holes_fd))
        g_clear_pointer(&checkout->label, g_free);
    return remove_from_slot(checkout, "holes", error);
}

bool checkout_claim_shared(Checkout *checkout, const Store *store, const Snapshot *snapshot,
                           GError **error)
{
    g_autofree char *wanted = make_label(store->repository, snapshot->checkout, "");
    if (!claim(checkout, store, wanted, error))
        return false;
    if (g_strcmp0(checkout->label, wanted) == 0)
        return true;
    return checkout_move(checkout, store, snapshot, error) &&
           pool_set_label(checkout->slot, wanted, error);
}

static bool read_tree(const Checkout *checkout, const Snapshot *snapshot, GError **error)
{
    return run_in_sandbox(checkout, snapshot->view, INDEX_NAME,
                          GIT_ARGS("git", "read-tree", "--reset", "-u", snapshot->checkout), -1,
                          error);
}

bool checkout_discard(const Checkout *checkout, GError **error)
{
    return remove_from_slot(checkout, "tree", error) && remove_from_slot(checkout, "git", error);
}

static bool recreate(const Checkout *checkout, const Repository *repository,
                     const Snapshot *snapshot, GError **error)
{
    g_autofree char *tree = checkout_tree_path(checkout), *git_dir = slot_path(checkout, "git");
    g_autofree char *config = g_strconcat("[index]\n\tversion = 2\n[checkout]\n\tworkers = 0\n",
                                          checkout_sparse_config(repository), NULL);
    const Identity *owner = &checkout->identity;
    BareDir dir = {git_dir, owner->uid, owner->gid};
    BareSpec spec = {
        .sha256 = checkout->sha256, .config = config, .borrow = GIT_ARGS(STORE_INSIDE)};
    return checkout_discard(checkout, error) &&
           bare_make_dir(&(BareDir){tree, owner->uid, owner->gid}, "", error) &&
           bare_create(&dir, &spec, error) &&
           bare_write(&dir, "info/sparse-checkout", repository->sparse, error) &&
           read_tree(checkout, snapshot, error);
}

/* The id and path of every .gitattributes, or NULL if the checkout's index cannot be read. */
static char *list_attribute_files(const Checkout *checkout)
{
    g_autoptr(IndexFile) checkout_index = checkout_read_index(checkout, NULL);
    if (!checkout_index)
        return NULL;
    GString *list = g_string_new("");
    for (size_t i = 0; i < checkout_index->count; i++) {
        const IndexItem *item = &checkout_index->items[i];
        if (g_str_has_suffix(item->path, ".gitattributes")) {
            Entry entry = index_file_entry(checkout_index, item);
            g_string_append_printf(list, "%s %s\n", entry.id, item->path);
        }
    }
    return g_string_free(list, FALSE);
}

/* Rewrites the files that differ. Returns false on failure, and also if a .gitattributes changed,
 * since git leaves the other files with their old line endings. */
static bool move_in_place(const Checkout *checkout, const Snapshot *snapshot)
{
    g_autofree char *before = list_attribute_files(checkout);
    if (!before || !read_tree(checkout, snapshot, NULL))
        return false;
    g_autofree char *after = list_attribute_files(checkout);
    return g_strcmp0(before, after) == 0;
}

/* A sparse checkout leaves out what its patterns do not match, but the user's untracked and edited
 * files are on disk wherever they are. The next read_tree() takes them away again. */
static bool add_unstaged(const Checkout *checkout, const Snapshot *snapshot, GError **error)
{
    static const char script[] = "tee /tmp/paths | git update-index --no-skip-worktree -z --stdin\n"
                                 "git checkout-index -f -u -z --stdin </tmp/paths";
    g_auto(ViewInfo) info = {0};
    g_autoptr(IndexFile) checkout_index = checkout_read_index(checkout, error);
    if (!checkout_index || !view_info_read(&info, snapshot->view, error))
        return false;
    g_autoptr(GString) paths = g_string_new("");
    ENTRIES_FOREACH (node, info.unstaged) {
        const IndexItem *item = index_file_find(checkout_index, g_tree_node_key(node));
        if (item && item->sparse)
            g_string_append_len(paths, item->path, (gssize)strlen(item->path) + 1);
    }
    if (paths->len == 0)
        return true;
    AUTO_CLOSE int in_fd = fd_from_bytes(span_of_string(paths), error);
    return in_fd >= 0 && run_in_sandbox(checkout, snapshot->view, INDEX_NAME,
                                        GIT_ARGS("sh", "-ec", script), in_fd, error);
}

bool checkout_move(Checkout *checkout, const Store *store, const Snapshot *snapshot, GError **error)
{
    g_auto(GStrv) label = split_label(checkout, store->repository);
    bool moved = label && (g_str_equal(label[LABEL_COMMIT], snapshot->checkout) ||
                           move_in_place(checkout, snapshot));
    g_clear_pointer(&checkout->label, g_free);
    if (!moved && !recreate(checkout, store->repository, snapshot, error))
        return fail_prefix(error, "cannot check out %.12s%s: ", snapshot->base,
                           store->repository->partial
                               ? " (in a partial clone, check it out once to fetch its files)"
                               : "");
    if (store->repository->sparse && !add_unstaged(checkout, snapshot, error))
        return false;
    checkout->label = make_label(store->repository, snapshot->checkout, snapshot->view);
    return true;
}

bool checkout_repair(const Checkout *checkout, const IndexFile *checkout_index,
                     const GPtrArray *touched, GError **error)
{
    g_autofree char *tree = checkout_tree_path(checkout);
    g_autoptr(DIR) top = tree_open(AT_FDCWD, tree);
    if (!top)
        return fail_errno(error, "cannot open %s", tree);
    g_autoptr(GString) holes = g_string_new("");
    for (guint i = 0; i < touched->len; i++) {
        const char *path = touched->pdata[i];
        g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
        AUTO_CLOSE int fd = open_beneath(dirfd(top), parent, O_PATH | O_DIRECTORY, NULL);
        if (fd < 0 && errno != ENOENT)
            return fail_errno(error, "cannot open %s in %s", parent, tree);
        if (fd >= 0 && !tree_remove(fd, name, error))
            return false;
        IndexRange range = index_file_within(checkout_index, path);
        for (const IndexItem *item = checkout_index->items + range.first;
             item < checkout_index->items + range.end; item++)
            if (!item->sparse)
                g_string_append_len(holes, item->path, (gssize)strlen(item->path) + 1);
    }
    if (holes->len > 0) {
        AUTO_CLOSE int fd = bare_open(BARE_DIR(checkout->slot), "holes", error);
        if (fd < 0 || !fd_write_all(fd, span_of_string(holes), error))
            return false;
    }
    return pool_set_label(checkout->slot, checkout->label, error);
}

void checkout_clear(Checkout *checkout)
{
    g_clear_pointer(&checkout->slot, g_free);
    g_clear_pointer(&checkout->label, g_free);
}
