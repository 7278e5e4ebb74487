/* The new files are first written whole, in a staging directory at the top of the work tree. After
 * that each step is one rename or mkdir, noted in a journal, and a failure undoes them in reverse.
 * A file that is replaced or deleted waits in the staging directory until all is done. */
#include "workspace/install.h"

#include "base/fd.h"
#include "base/tree.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

#define STAGE_PREFIX ".postern-apply-"

typedef struct {
    char *from; /* NULL if `to` is a directory that was made */
    char *to;
} Step;

typedef struct {
    int root_fd;
    char *stage;
    GHashTable *observed;
    GArray *journal;
    InstallCheck check;
} Install;

bool install_begin(int root_fd, const char *root, GError **error)
{
    /* Where there are no locks, set_aside() still notices a file that another apply changed. */
    (void)TEMP_FAILURE_RETRY(flock(root_fd, LOCK_EX));
    g_autoptr(DIR) top = tree_open(root_fd, ".");
    for (struct dirent *entry; top && (entry = tree_next(top));)
        if (g_str_has_prefix(entry->d_name, STAGE_PREFIX))
            return fail(
                error,
                "an earlier apply was killed halfway; the files that it replaced or "
                "deleted are %s/%s/old-*\nput back any that you miss, and remove that directory",
                root, entry->d_name);
    return true;
}

static bool is_deleted(Entries *edits, const char *path)
{
    const Entry *entry = g_tree_lookup(edits, path);
    return entry && entry->mode == 0;
}

static bool will_be_empty(int root_fd, Entries *edits, const char *path)
{
    g_autoptr(DIR) dir = tree_open(root_fd, path);
    for (struct dirent *entry; dir && (entry = tree_next(dir));) {
        g_autofree char *child = work_tree_join(path, entry->d_name);
        if (!is_deleted(edits, child) && !will_be_empty(root_fd, edits, child))
            return false;
    }
    return dir != NULL;
}

static bool is_blocked(int root_fd, Entries *edits, const char *path, bool *blocked, GError **error)
{
    struct stat status;
    for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *above = g_strndup(path, (size_t)(end - path));
        if (!work_tree_stat(root_fd, above, &status, error))
            return false;
        if (!S_ISDIR(status.st_mode)) {
            *blocked = status.st_mode && !is_deleted(edits, above);
            return true;
        }
    }
    if (!work_tree_stat(root_fd, path, &status, error))
        return false;
    *blocked = S_ISDIR(status.st_mode)
                   ? !will_be_empty(root_fd, edits, path)
                   : status.st_mode && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode);
    return true;
}

bool install_find_obstacles(int root_fd, Entries *edits, Entries *conflicts, GError **error)
{
    ENTRIES_FOREACH (node, edits) {
        const Entry *entry = g_tree_node_value(node);
        bool blocked = false;
        if (entry->mode && !is_blocked(root_fd, edits, g_tree_node_key(node), &blocked, error))
            return false;
        if (blocked)
            entries_set(conflicts, g_tree_node_key(node), entry);
    }
    return true;
}

GHashTable *install_observe(int root_fd, Entries *paths, GError **error)
{
    g_autoptr(GHashTable) observed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    ENTRIES_FOREACH (node, paths) {
        struct stat *status = g_new(struct stat, 1);
        g_hash_table_insert(observed, g_strdup(g_tree_node_key(node)), status);
        if (!work_tree_stat(root_fd, g_tree_node_key(node), status, error))
            return NULL;
    }
    return g_steal_pointer(&observed);
}

static int open_parent(int root_fd, const char *path, const char **name)
{
    g_autofree char *parent = g_path_get_dirname(path);
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    return open_beneath(root_fd, parent, O_PATH | O_DIRECTORY, NULL);
}

/* Replaces nothing. RENAME_NOREPLACE would close the gap after the check, but NFS lacks it. */
static bool move(int root_fd, const char *from, const char *to)
{
    const char *from_name, *to_name;
    AUTO_CLOSE int from_fd = open_parent(root_fd, from, &from_name);
    AUTO_CLOSE int to_fd = open_parent(root_fd, to, &to_name);
    if (from_fd < 0 || to_fd < 0)
        return false;
    if (fstatat(to_fd, to_name, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0) {
        errno = EEXIST;
        return false;
    }
    return renameat(from_fd, from_name, to_fd, to_name) == 0;
}

static bool remove_dir(int root_fd, const char *path)
{
    const char *name;
    AUTO_CLOSE int fd = open_parent(root_fd, path, &name);
    return fd >= 0 && unlinkat(fd, name, AT_REMOVEDIR) == 0;
}

static void note(Install *install, const char *from, const char *to)
{
    Step step = {g_strdup(from), g_strdup(to)};
    g_array_append_val(install->journal, step);
}

static void clear_step(void *data)
{
    Step *step = data;
    g_free(step->from);
    g_free(step->to);
}

static bool undo(const Install *install)
{
    bool whole = true;
    for (guint i = install->journal->len; i-- > 0;) {
        const Step *step = &g_array_index(install->journal, Step, i);
        whole &= step->from ? move(install->root_fd, step->to, step->from)
                            : remove_dir(install->root_fd, step->to);
    }
    return whole;
}

static bool set_aside(Install *install, const char *path, GError **error)
{
    const struct stat *before = g_hash_table_lookup(install->observed, path);
    struct stat now;
    if (!work_tree_stat(install->root_fd, path, &now, error))
        return false;
    if (now.st_mode != before->st_mode ||
        (!S_ISDIR(now.st_mode) &&
         (now.st_ino != before->st_ino || now.st_size != before->st_size ||
          memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) != 0)))
        return fail(error, "%s changed while it was being merged; try again", path);
    if (!now.st_mode)
        return true;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *kept =
        g_strdup_printf("%s/old-%u-%.100s", install->stage, install->journal->len, name);
    if (!move(install->root_fd, path, kept))
        return fail_errno(error, "cannot replace %s", path);
    note(install, path, kept);
    return true;
}

/* Under sudo, what is new belongs to whoever owns its surroundings. A file keeps its group. Both
 * happen only where they are allowed. */
static void adopt(int dir_fd, const char *name, const struct stat *model)
{
    (void)!fchownat(dir_fd, name, model->st_uid, model->st_gid, AT_SYMLINK_NOFOLLOW);
}

static bool make_parents(Install *install, const char *path, struct stat *parent, GError **error)
{
    if (fstat(install->root_fd, parent) < 0)
        return fail_errno(error, "cannot examine the work tree");
    for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *above = g_strndup(path, (size_t)(end - path));
        const char *name;
        AUTO_CLOSE int fd = open_parent(install->root_fd, above, &name);
        if (fd >= 0 && fstatat(fd, name, parent, AT_SYMLINK_NOFOLLOW) == 0)
            continue;
        if (fd < 0 || mkdirat(fd, name, 0777) < 0)
            return fail_errno(error, "cannot make the directory %s", above);
        note(install, NULL, above);
        adopt(fd, name, parent);
    }
    return true;
}

/* A file keeps its permissions; only whether it is executable can change. */
static mode_t next_permissions(mode_t old, const Entry *entry)
{
    old &= 0777;
    bool executable = entry->mode == MODE_EXECUTABLE;
    if (executable == ((old & S_IXUSR) != 0))
        return old;
    return executable ? old | (old & 0444) >> 2 : old & 0666;
}

static bool put_in_place(Install *install, const char *path, const Entry *entry, GError **error)
{
    const struct stat *old = g_hash_table_lookup(install->observed, path);
    g_autofree char *staged = g_strconcat(install->stage, "/new/", path, NULL);
    struct stat parent;
    if (!make_parents(install, path, &parent, error) || !set_aside(install, path, error))
        return false;
    adopt(install->root_fd, staged, old->st_mode ? old : &parent);
    /* Not every file system has modes. */
    if (S_ISREG(old->st_mode) && S_ISREG(entry->mode) &&
        fchmodat(install->root_fd, staged, next_permissions(old->st_mode, entry), 0) < 0 &&
        errno != EPERM && errno != ENOTSUP)
        return fail_errno(error, "cannot write %s", path);
    if (!move(install->root_fd, staged, path))
        return fail_errno(error, "cannot write %s", path);
    note(install, staged, path);
    return true;
}

static bool take_steps(Install *install, Entries *edits, GError **error)
{
    ENTRIES_FOREACH (node, edits)
        if (is_deleted(edits, g_tree_node_key(node)) &&
            !set_aside(install, g_tree_node_key(node), error))
            return false;
    ENTRIES_FOREACH (node, edits)
        if (!is_deleted(edits, g_tree_node_key(node)) &&
            !put_in_place(install, g_tree_node_key(node), g_tree_node_value(node), error))
            return false;
    return true;
}

/* As git does, it removes the directories that deletions emptied, except the one we are in. */
static void prune_dirs(const char *root, int root_fd, Entries *edits)
{
    g_autofree char *cwd = getcwd(NULL, 0);
    ENTRIES_FOREACH (node, edits) {
        if (!is_deleted(edits, g_tree_node_key(node)))
            continue;
        g_autofree char *path = g_strdup(g_tree_node_key(node));
        for (char *slash; (slash = strrchr(path, '/'));) {
            *slash = '\0';
            g_autofree char *full = g_build_filename(root, path, NULL);
            if (g_strcmp0(full, cwd) == 0 || !remove_dir(root_fd, path))
                break;
        }
    }
}

static bool stage_and_install(Install *install, const WorkTree *tree, Entries *edits,
                              GError **error)
{
    if (mkdirat(install->root_fd, install->stage, 0700) < 0)
        return fail_errno(error, "cannot write in %s", tree->git->cwd);
    g_autofree char *prefix = g_strconcat(install->stage, "/new/", NULL);
    bool done = work_tree_render(tree, edits, prefix, error) && take_steps(install, edits, error) &&
                install->check.run(install->check.data, install->stage, error);
    if (!done && !undo(install))
        return fail_prefix(
            error, "some of your files could not be put back, and are in %s: ", install->stage);
    if (done)
        prune_dirs(tree->git->cwd, install->root_fd, edits);
    return tree_remove(install->root_fd, install->stage, done ? error : NULL) && done;
}

bool install_edits(const WorkTree *tree, int root_fd, Entries *edits, GHashTable *observed,
                   InstallCheck check, GError **error)
{
    g_autofree char *stage = g_strdup_printf(STAGE_PREFIX "%08x", g_random_int());
    g_autoptr(GArray) journal = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_set_clear_func(journal, clear_step);
    Install install = {root_fd, stage, observed, journal, check};

    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    bool done = stage_and_install(&install, tree, edits, error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done;
}
