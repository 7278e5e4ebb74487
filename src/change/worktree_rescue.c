#include "change/worktree_rescue.h"

#include "base/fd.h"
#include "base/tree.h"
#include "change/tree_copy.h"
#include "sandbox/mounts/system_root.h"
#include "sandbox/mounts/tmpfs_roots.h"
#include "state/cleanup.h"
#include "workspace/git/linked_worktree.h"

#include <fcntl.h>

#define PARTIAL_COPY "worktree.new"
/* A directory with an empty file for each copy that was made of a live run. Such a copy must not be
 * used twice: if the run has committed since, the copy would seem to revert those commits. */
#define LIVE_MARKS "worktrees.live"

typedef struct {
    const WorktreeRescue *rescue;
    Identity identity;
    TreeCopy copy;
    int home; /* the workspace's scratch directory */
    int disk; /* or -1 */
} Job;

typedef struct {
    char *name;
    char *path; /* inside the sandbox */
} Worktree;

static void worktree_clear(void *data)
{
    g_free(((Worktree *)data)->name);
    g_free(((Worktree *)data)->path);
}

static char *read_line(int dir_fd, const char *path)
{
    AUTO_CLOSE int fd = open_in_mount(dir_fd, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, NULL);
    struct stat info;
    g_autoptr(GString) text = fd >= 0 && fstat(fd, &info) == 0 && S_ISREG(info.st_mode)
                                  ? fd_read_all(fd, PATH_MAX, NULL)
                                  : NULL;
    return text ? g_strchomp(g_strdup(text->str)) : NULL;
}

/* Git records the path of the worktree's .git file, and may do so from its own directory. */
static char *find_path(int list_fd, const char *name, const char *place)
{
    g_autofree char *file = g_build_filename(name, "gitdir", NULL),
                    *text = read_line(list_fd, file);
    g_autofree char *path = text ? linked_worktree_path(place, name, text) : NULL;
    return path && !path_is_within(path, place) ? g_steal_pointer(&path) : NULL;
}

/* A worktree inside another is moved out before that one is. */
static int innermost_first(const void *a, const void *b)
{
    return strcmp(((const Worktree *)b)->path, ((const Worktree *)a)->path);
}

static GArray *list_outside(DIR *list, const char *place)
{
    GArray *worktrees = g_array_new(FALSE, FALSE, sizeof(Worktree));
    g_array_set_clear_func(worktrees, worktree_clear);
    const struct dirent *entry;
    for (int seen = 0; seen < RESCUE_WORKTREES_MAX && (entry = tree_next(list)); seen++) {
        char *path = find_path(dirfd(list), entry->d_name, place);
        if (path)
            g_array_append_vals(worktrees, &(Worktree){g_strdup(entry->d_name), path}, 1);
    }
    g_array_sort(worktrees, innermost_first);
    return worktrees;
}

static bool points_back(int root, const char *below, const char *name)
{
    g_autofree char *file = g_build_filename(below, ".git", NULL), *text = read_line(root, file);
    g_autofree char *end = g_strconcat("/worktrees/", name, NULL);
    return text && g_str_has_prefix(text, "gitdir: ") && g_str_has_suffix(text, end);
}

static bool mark_live(const Job *job, const char *name)
{
    g_autofree char *path = g_build_filename(LIVE_MARKS, name, NULL);
    mkdirat(job->home, LIVE_MARKS, 0700);
    AUTO_CLOSE int fd = open_beneath(job->home, path, O_WRONLY | O_CREAT, NULL);
    return fd >= 0;
}

static void drop_live_copies(const Job *job)
{
    g_autoptr(DIR) marks = tree_open(job->home, LIVE_MARKS);
    for (const struct dirent *mark; marks && (mark = tree_next(marks));) {
        g_autofree char *path = g_build_filename(LINKED_WORKTREES_SAVED_DIR, mark->d_name, NULL);
        if (tree_remove(job->home, path, NULL))
            unlinkat(dirfd(marks), mark->d_name, 0);
    }
}

/* `root` is the directory that the run sees at `top`. What an earlier sandbox of a thread left
 * under this name stays, unless the worktree is found again. */
static void take_from(Job *job, const Worktree *worktree, int root, const char *top)
{
    if (!path_is_within(worktree->path, top))
        return;
    g_autofree char *below = g_strconcat(".", worktree->path + strlen(top), NULL);
    g_autofree char *parent = g_path_get_dirname(below), *base = g_path_get_basename(below);
    g_autofree char *target = g_build_filename(LINKED_WORKTREES_SAVED_DIR, worktree->name, NULL);
    AUTO_CLOSE int from = open_in_mount(root, parent, O_PATH | O_DIRECTORY, NULL);
    if (from < 0 || !points_back(root, below, worktree->name) ||
        !tree_remove(job->home, target, NULL) || !tree_remove(job->home, PARTIAL_COPY, NULL))
        return;
    bool is_live = job->rescue->is_live;
    if (is_live && !mark_live(job, worktree->name))
        return;
    if (!is_live && renameat(from, base, job->home, target) == 0) {
        TreeCopy walk = {.entries_left = RESCUE_ENTRIES_MAX, .makes_readable = true};
        tree_copy(&walk, job->home, target, TREE_COPY_NOWHERE, NULL, NULL);
        return;
    }
    if (!tree_copy(&job->copy, from, base, job->home, PARTIAL_COPY, NULL) ||
        renameat(job->home, PARTIAL_COPY, job->home, target) < 0)
        tree_remove(job->home, PARTIAL_COPY, NULL);
}

static void take(Job *job, const Worktree *worktree)
{
    const GArray *tmpfs = job->rescue->tmpfs;
    if (job->disk >= 0)
        take_from(job, worktree, job->disk, INSIDE_DISK);
    for (guint i = 0; tmpfs && i < tmpfs->len; i++) {
        const TmpfsRoot *root = &g_array_index(tmpfs, TmpfsRoot, i);
        take_from(job, worktree, root->fd, root->path);
    }
}

/* Opens the run's .git/worktrees. Most runs have none, and end at the access() call. That call may
 * follow a symlink, so nothing else depends on its answer. */
static DIR *open_list(const char *written_dir)
{
    g_autofree char *path = g_build_filename(written_dir, LINKED_WORKTREES_GIT_DIR, NULL);
    if (access(path, F_OK) < 0)
        return NULL;
    AUTO_CLOSE int top = open(written_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int list = open_beneath(top, LINKED_WORKTREES_GIT_DIR, O_PATH | O_DIRECTORY, NULL);
    return list < 0 ? NULL : tree_open(list, ".");
}

bool worktree_rescue(const WorktreeRescue *rescue)
{
    g_autoptr(DIR) list = open_list(workspace_written_dir(rescue->workspace));
    if (!list)
        return false;
    g_autofree char *home_path = scratch_path(rescue->scratch, SCRATCH_WORKSPACE);
    g_autofree char *rescued = g_build_filename(home_path, LINKED_WORKTREES_SAVED_DIR, NULL);
    AUTO_CLOSE int home = open(home_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int disk =
        rescue->disk_dir ? open(rescue->disk_dir, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    Job job = {rescue, .home = home, .disk = disk};
    job.copy = (TreeCopy){&job.identity, RESCUE_BYTES_MAX, RESCUE_ENTRIES_MAX,
                          .makes_readable = !rescue->is_live};
    if (home < 0 || !identity_choose(&job.identity, NULL))
        return true;
    drop_live_copies(&job);
    identity_make_dir(&job.identity, rescued, NULL); /* an earlier call may have made it */
    g_autoptr(GArray) worktrees = list_outside(list, workspace_root_in_sandbox(rescue->workspace));
    for (guint i = 0; i < worktrees->len; i++)
        take(&job, &g_array_index(worktrees, Worktree, i));
    return true;
}
