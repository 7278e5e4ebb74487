/* The new files are first written whole, in a temporary directory at the top of the work tree.
 * After that each step is one rename or mkdir, and a failure takes the steps back in reverse. A
 * file that is replaced or deleted waits in the temporary directory until all is done. It gets
 * there by a hard link where it can, so that whenever the process is killed, each path has its old
 * or its new file. */
#include "change/work_tree/install.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/file_lease.h"
#include "base/tree.h"

#include <fcntl.h>
#include <sys/file.h>

enum {
    /* A file's times advance in steps of up to this long. */
    CLOCK_STEP_MS = 10
};

typedef struct {
    char *from; /* NULL if `to` is a directory that was made */
    char *to;
    bool is_link; /* `from` still exists, or has been replaced */
} Step;

static void clear_step(void *data)
{
    Step *step = data;
    g_free(step->from);
    g_free(step->to);
}

Install *install_open(const char *root, const char *run_id, GError **error)
{
    int root_fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0) {
        error_set_errno(error, "cannot open %s", root);
        return NULL;
    }
    /* Where there are no locks, back_up() still notices a file that another apply changed. */
    (void)TEMP_FAILURE_RETRY(flock(root_fd, LOCK_EX));
    Install *install = g_new(Install, 1);
    *install = (Install){.root = g_strdup(root),
                         .root_fd = root_fd,
                         .wanted_fd = -1,
                         .temp_dir = g_strconcat(INSTALL_TEMP_DIR_PREFIX, run_id, NULL),
                         .new_prefix = g_strconcat(INSTALL_TEMP_DIR_PREFIX, run_id, "/new/", NULL),
                         .observed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .steps = g_array_new(FALSE, FALSE, sizeof(Step))};
    g_array_set_clear_func(install->steps, clear_step);
    sigprocmask(SIG_BLOCK, NULL, &install->signals);
    return install;
}

void install_free(Install *install)
{
    sigprocmask(SIG_SETMASK, &install->signals, NULL);
    close(install->root_fd);
    g_free(install->root);
    g_free(install->temp_dir);
    g_free(install->new_prefix);
    g_hash_table_unref(install->observed);
    g_array_unref(install->steps);
    g_free(install);
}

bool install_check_none_killed(const Install *install, GError **error)
{
    g_autoptr(DIR) top = tree_open(install->root_fd, ".");
    for (struct dirent *entry; top && (entry = tree_next(top));)
        if (g_str_has_prefix(entry->d_name, INSTALL_TEMP_DIR_PREFIX))
            return fail(error,
                        "an earlier apply was killed halfway; to roll it back: postern undo %s\n"
                        "if that run is gone, the files that it replaced or deleted are "
                        "%s/%s/old-*\nput back any that you miss, and remove that directory",
                        entry->d_name + strlen(INSTALL_TEMP_DIR_PREFIX), install->root,
                        entry->d_name);
    return true;
}

bool install_deletes(Entries *edits, const char *path)
{
    const Entry *entry = g_tree_lookup(edits, path);
    return entry && entry->mode == 0;
}

bool install_observe(Install *install, const char *path, GError **error)
{
    struct stat *status = g_new(struct stat, 1);
    g_hash_table_insert(install->observed, g_strdup(path), status);
    if (!work_tree_stat(install->root_fd, path, status, error))
        return false;
    /* Otherwise a second write might leave the file with the same time. */
    gint64 age_us = file_time_age_us(status->st_mtim);
    if (install->expects_writers && age_us >= 0 && age_us < CLOCK_STEP_MS * 1000L)
        g_usleep((gulong)(CLOCK_STEP_MS * 1000L - age_us));
    return true;
}

static int open_parent(int root_fd, const char *path, const char **name)
{
    g_autofree char *parent = g_path_get_dirname(path);
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    return open_beneath(root_fd, parent, O_PATH | O_DIRECTORY, NULL);
}

/* RENAME_NOREPLACE would close the gap after the check, but NFS lacks it. */
static bool move(int root_fd, const char *from, const char *to, bool may_replace)
{
    const char *from_name, *to_name;
    AUTO_CLOSE int from_fd = open_parent(root_fd, from, &from_name);
    AUTO_CLOSE int to_fd = open_parent(root_fd, to, &to_name);
    if (from_fd < 0 || to_fd < 0)
        return false;
    if (!may_replace && fstatat(to_fd, to_name, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0) {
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

static void note(Install *install, const char *from, const char *to, bool is_link)
{
    Step step = {g_strdup(from), g_strdup(to), is_link};
    g_array_append_val(install->steps, step);
}

static char *backup_path(const Install *install, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    return g_strdup_printf("%s/old-%.16s-%.100s", install->temp_dir, digest, name);
}

void install_rescue(const Install *install, const char *path)
{
    g_autofree char *kept = backup_path(install, path);
    move(install->root_fd, kept, path, false);
}

static bool fail_changed(const char *path, GError **error)
{
    return fail_as(ERROR_BUSY, error, "%s changed while it was being merged; try again", path);
}

/* Moves the old file at `path` into the temporary directory. If `linked` is not NULL, a hard link
 * is tried first, which leaves the file in place too and sets *linked. */
static bool back_up(Install *install, const char *path, bool *linked, GError **error)
{
    const struct stat *before = g_hash_table_lookup(install->observed, path);
    struct stat now;
    if (!work_tree_stat(install->root_fd, path, &now, error))
        return false;
    if (now.st_mode != before->st_mode ||
        (!S_ISDIR(now.st_mode) &&
         (now.st_ino != before->st_ino || now.st_size != before->st_size ||
          memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) != 0)))
        return fail_changed(path, error);
    if (!now.st_mode)
        return true;
    g_autofree char *kept = backup_path(install, path);
    bool is_link = linked && linkat(install->root_fd, path, install->root_fd, kept, 0) == 0;
    if (!is_link && !move(install->root_fd, path, kept, false))
        return fail_errno(error, "cannot replace %s", path);
    if (is_link)
        *linked = true;
    note(install, path, kept, is_link);
    return true;
}

/* Under sudo, what is new belongs to whoever owns its surroundings. A file keeps its group. Both
 * happen only where they are allowed. */
static void copy_owner(int dir_fd, const char *name, const struct stat *model)
{
    struct stat own;
    if (fstatat(dir_fd, name, &own, AT_SYMLINK_NOFOLLOW) < 0 ||
        (own.st_uid == model->st_uid && own.st_gid == model->st_gid))
        return;
    (void)!fchownat(dir_fd, name, model->st_uid, model->st_gid, AT_SYMLINK_NOFOLLOW);
    /* A change of owner clears these bits. */
    if (S_ISREG(own.st_mode) && own.st_mode & (S_ISUID | S_ISGID))
        (void)!fchmodat(dir_fd, name, own.st_mode & ALLPERMS, 0);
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
        const Entry *was = install->old_dirs ? g_tree_lookup(install->old_dirs, above) : NULL;
        if (fd < 0 || mkdirat(fd, name, was ? was->mode & ALLPERMS : 0777) < 0)
            return fail_errno(error, "cannot make the directory %s", above);
        note(install, NULL, above, false);
        copy_owner(fd, name, parent);
        if (was)
            (void)!fchmodat(fd, name, was->mode & ALLPERMS, 0);
    }
    return true;
}

bool install_make_dir(Install *install, const char *path, GError **error)
{
    g_autofree char *inside = g_strconcat(path, "/", NULL);
    return make_parents(install, inside, &(struct stat){0}, error);
}

bool install_make_temp_dir(Install *install, GError **error)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    return mkdirat(install->root_fd, install->temp_dir, 0700) == 0 ||
           fail_errno(error, "cannot write in %s", install->root);
}

bool install_set_permissions(const Install *install, const char *path, mode_t mode, GError **error)
{
    g_autofree char *new_file = g_strconcat(install->new_prefix, path, NULL);
    /* Not every file system has modes. */
    return fchmodat(install->root_fd, new_file, mode & ALLPERMS, 0) == 0 || errno == EPERM ||
           errno == ENOTSUP || fail_errno(error, "cannot write %s", path);
}

static bool put_in_place(Install *install, const char *path, GError **error)
{
    const struct stat *old = g_hash_table_lookup(install->observed, path);
    g_autofree char *new_file = g_strconcat(install->new_prefix, path, NULL);
    struct stat parent;
    bool linked = false;
    if (!make_parents(install, path, &parent, error) || !back_up(install, path, &linked, error))
        return false;
    copy_owner(install->root_fd, new_file, old->st_mode ? old : &parent);
    if (!move(install->root_fd, new_file, path, linked)) {
        error_set_errno(error, "cannot write %s", path);
        g_array_set_size(install->steps, install->steps->len - linked);
        return false;
    }
    if (!linked)
        note(install, new_file, path, false);
    return true;
}

static Lease take_lease(const Install *install, const char *path, int *fd)
{
    struct stat status;
    bool is_file = install->expects_writers &&
                   work_tree_stat(install->root_fd, path, &status, NULL) && S_ISREG(status.st_mode);
    *fd = is_file ? open_beneath(install->root_fd, path, O_RDONLY | O_NONBLOCK, NULL) : -1;
    return *fd < 0 ? LEASE_UNAVAILABLE : file_lease_take(*fd);
}

bool install_is_being_written(const Install *install, const char *path)
{
    AUTO_CLOSE int fd = -1;
    return take_lease(install, path, &fd) == LEASE_BUSY;
}

/* A lease that is wanted is kept until the rollback has put the old file back. */
static bool place_one(Install *install, const char *path, bool deletes, GError **error)
{
    AUTO_CLOSE int fd = -1;
    Lease lease = take_lease(install, path, &fd);
    if (lease == LEASE_BUSY)
        return fail_changed(path, error);
    if (!(deletes ? back_up(install, path, NULL, error) : put_in_place(install, path, error)))
        return false;
    if (!file_lease_is_wanted(fd, lease))
        return true;
    install->wanted_fd = take_fd(&fd);
    return fail_changed(path, error);
}

bool install_place(Install *install, Entries *edits, GError **error)
{
    for (int deletes = 1; deletes >= 0; deletes--)
        ENTRIES_FOREACH (node, edits)
            if (install_deletes(edits, g_tree_node_key(node)) == deletes &&
                !place_one(install, g_tree_node_key(node), deletes, error))
                return false;
    return true;
}

bool install_roll_back(Install *install, GError **error)
{
    bool whole = true;
    for (guint i = install->steps->len; i-- > 0;) {
        const Step *step = &g_array_index(install->steps, Step, i);
        whole &= step->from ? move(install->root_fd, step->to, step->from, step->is_link)
                            : remove_dir(install->root_fd, step->to);
    }
    close_fd(&install->wanted_fd);
    if (!whole)
        return fail_prefix(
            error, "some of your files could not be put back, and are in %s: ", install->temp_dir);
    install_remove_temp_dir(install, NULL);
    return true;
}

void install_forget_steps(Install *install)
{
    g_array_set_size(install->steps, 0);
    install->old_dirs = NULL;
}

void install_prune_dirs(const Install *install, const char *deleted)
{
    g_autofree char *cwd = getcwd(NULL, 0);
    g_autofree char *path = g_strdup(deleted);
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        g_autofree char *full = g_build_filename(install->root, path, NULL);
        if (g_strcmp0(full, cwd) == 0 ||
            (install->old_dirs && g_tree_lookup(install->old_dirs, path)) ||
            (!remove_dir(install->root_fd, path) && errno != ENOENT))
            break;
    }
}

bool install_remove_temp_dir(const Install *install, GError **error)
{
    return tree_remove(install->root_fd, install->temp_dir, error);
}
