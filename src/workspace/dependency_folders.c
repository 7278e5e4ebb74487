#include "workspace/dependency_folders.h"

#include "base/fd.h"
#include "base/tree.h"
#include "sandbox/mounts/credential_files.h"
#include "workspace/git/work_tree.h"
#include "workspace/workspace_state.h"

#include <fcntl.h>

#define NODE_MODULES "node_modules"

typedef struct {
    const IndexFile *checkout_index;
    const char *root;
    int root_fd;
    GPtrArray *found;
    GPtrArray *links;
} Search;

/* Returns S_IFDIR or the like, or 0 if there is no such file. */
static mode_t type_of(int dir_fd, const char *path)
{
    struct stat status;
    return work_tree_stat(dir_fd, path, &status, NULL) ? status.st_mode & S_IFMT : 0;
}

static DIR *open_listing(int dir_fd, const char *path)
{
    AUTO_CLOSE int fd = open_beneath(dir_fd, *path ? path : ".", O_PATH | O_DIRECTORY, NULL);
    return fd < 0 ? NULL : tree_open(fd, ".");
}

static bool is_directory(DIR *dir, const struct dirent *entry)
{
    return entry->d_type == DT_DIR ||
           (entry->d_type == DT_UNKNOWN && type_of(dirfd(dir), entry->d_name) == S_IFDIR);
}

bool dependency_folder_is_venv(int dir_fd, const char *path)
{
    g_autofree char *mark = work_tree_join(path, "pyvenv.cfg");
    return type_of(dir_fd, mark) == S_IFREG;
}

static bool is_candidate(const Search *search, const char *path)
{
    IndexRange tracked = index_file_within(search->checkout_index, path);
    return tracked.first == tracked.end && search->found->len <= DEPENDENCY_FOLDERS_MAX &&
           work_tree_path_is_plain(path) &&
           !g_ptr_array_find_with_equal_func(search->found, path, g_str_equal, NULL);
}

/* `path` is a symlink. It works in the run if the workspace has it, and it leads to a place in the
 * work tree. */
static void take_if_broken_in_run(const Search *search, const char *path)
{
    if (search->links->len == DEPENDENCY_FOLDERS_MAX ||
        g_ptr_array_find_with_equal_func(search->links, path, g_str_equal, NULL))
        return;
    g_autofree char *full = g_build_filename(search->root, path, NULL);
    g_autofree char *dir = g_path_get_dirname(full), *text = g_file_read_link(full, NULL);
    g_autofree char *target = g_canonicalize_filename(text ?: "/", dir);
    if (!index_file_find(search->checkout_index, path) || !path_is_within(target, search->root))
        g_ptr_array_add(search->links, g_strdup(path));
}

static void look_for_node_modules(const Search *search, const char *dir)
{
    g_autofree char *path = work_tree_join(dir, NODE_MODULES);
    mode_t type = type_of(search->root_fd, path);
    if (type == S_IFLNK)
        take_if_broken_in_run(search, path);
    else if (type == S_IFDIR && is_candidate(search, path))
        g_ptr_array_add(search->found, g_steal_pointer(&path));
}

static void take_if_venv(const Search *search, const char *path)
{
    if (is_candidate(search, path) && dependency_folder_is_venv(search->root_fd, path))
        g_ptr_array_add(search->found, g_strdup(path));
}

static void look_for_venvs(const Search *search, const char *dir)
{
    g_autoptr(DIR) listing = open_listing(search->root_fd, dir);
    for (struct dirent *entry; listing && (entry = tree_next(listing));) {
        g_autofree char *path = work_tree_join(dir, entry->d_name);
        if (is_directory(listing, entry))
            take_if_venv(search, path);
        else if (g_strv_contains(GIT_ARGS(".venv", "venv"), entry->d_name) &&
                 type_of(search->root_fd, path) == S_IFLNK)
            take_if_broken_in_run(search, path);
    }
}

static void look_beside(const Search *search, const char *file)
{
    static const char *const python_manifests[] = {"pyproject.toml",   "setup.py", "setup.cfg",
                                                   "requirements.txt", "Pipfile",  NULL};
    const char *slash = strrchr(file, '/');
    bool is_node = slash && g_str_equal(slash + 1, "package.json");
    if (!is_node && !(slash && g_strv_contains(python_manifests, slash + 1)))
        return;
    g_autofree char *dir = g_strndup(file, (size_t)(slash - file));
    if (is_node)
        look_for_node_modules(search, dir);
    else
        look_for_venvs(search, dir);
}

GPtrArray *dependency_folders_find(Workspace *workspace, GPtrArray *links, GError **error)
{
    const IndexFile *checkout_index = workspace_kept_index(workspace, error);
    if (!checkout_index)
        return NULL;
    AUTO_CLOSE int root_fd = open(workspace->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    Search search = {checkout_index, workspace->root, root_fd,
                     g_ptr_array_new_with_free_func(g_free), links};
    look_for_node_modules(&search, "");
    look_for_venvs(&search, "");
    g_autofree char *active = g_canonicalize_filename(g_getenv("VIRTUAL_ENV") ?: "/", "/");
    if (path_is_within(active, workspace->root) && !g_str_equal(active, workspace->root))
        take_if_venv(&search, active + strlen(workspace->root) + 1);
    for (size_t i = 0; i < checkout_index->count; i++)
        look_beside(&search, checkout_index->items[i].path);
    return search.found;
}

typedef struct {
    FolderHiding hiding;
    const char *folder; /* its path in the work tree */
    GPtrArray *pending; /* the directories to list, by paths from the folder */
    GPtrArray *hidden;
    size_t seen;
} Walk;

typedef enum {
    ENTRY_HIDE,
    ENTRY_SHOW,
    ENTRY_ENTER,
} Verdict;

/* Only the parts that a virtual environment has are shown of one. A repository could otherwise have
 * any ignored directory brought in, by getting a pyvenv.cfg into it. */
static Verdict judge_in_venv(const char *name, bool is_dir)
{
    if (g_strv_contains(GIT_ARGS("bin", "lib", "lib64", "include", "share", "man", "pyvenv.cfg",
                                 ".gitignore", "CACHEDIR.TAG"),
                        name))
        return ENTRY_SHOW;
    return is_dir && g_strv_contains(GIT_ARGS("etc", "src"), name) ? ENTRY_ENTER : ENTRY_HIDE;
}

/* `path` is the entry's, from the top of the work tree. */
static Verdict judge_private(const char *path, const char *name, bool is_dir, bool in_node_modules)
{
    static const char *const build_caches[] = {".cache", ".vite", ".vite-temp", ".vitest",
                                               ".astro", ".tmp",  NULL};
    if (!is_dir)
        return credential_file_matches(path) ? ENTRY_HIDE : ENTRY_SHOW;
    if (g_strv_contains(build_caches, name))
        return ENTRY_HIDE;
    return in_node_modules ? ENTRY_SHOW : ENTRY_ENTER;
}

static void walk_dir(Walk *walk, const char *dir, DIR *listing)
{
    g_autofree char *in_tree = g_build_filename(walk->folder, dir, NULL);
    g_autofree char *own_name = g_path_get_basename(in_tree);
    bool is_private = walk->hiding == FOLDER_HIDE_PRIVATE;
    bool is_venv = is_private && dependency_folder_is_venv(dirfd(listing), "");
    bool is_node_modules = g_str_equal(own_name, NODE_MODULES);
    for (struct dirent *entry; (entry = tree_next(listing)); walk->seen++) {
        const char *name = entry->d_name;
        bool is_dir = is_directory(listing, entry);
        g_autofree char *path = is_private ? work_tree_join(in_tree, name) : NULL;
        Verdict verdict = is_dir && !is_node_modules ? ENTRY_ENTER : ENTRY_SHOW;
        if (!work_tree_path_is_plain(name))
            verdict = ENTRY_HIDE;
        else if (is_venv && !is_node_modules)
            verdict = judge_in_venv(name, is_dir);
        else if (is_private)
            verdict = judge_private(path, name, is_dir, is_node_modules);
        if (verdict != ENTRY_SHOW)
            g_ptr_array_add(verdict == ENTRY_HIDE ? walk->hidden : walk->pending,
                            work_tree_join(dir, name));
    }
}

GPtrArray *dependency_folder_list_hidden(const Workspace *workspace, const char *path,
                                         FolderHiding hiding, GError **error)
{
    AUTO_CLOSE int root_fd = open(workspace->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int folder_fd = open_beneath(root_fd, path, O_RDONLY | O_DIRECTORY, error);
    if (folder_fd < 0)
        return NULL;
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) hidden = g_ptr_array_new_with_free_func(g_free);
    Walk walk = {hiding, path, pending, hidden};
    g_ptr_array_add(pending, g_strdup(""));
    for (guint i = 0; i < pending->len; i++) {
        const char *dir = pending->pdata[i];
        g_autoptr(DIR) listing = open_listing(folder_fd, dir);
        if (listing) {
            walk_dir(&walk, dir, listing);
        } else if (errno == EACCES && *dir) {
            g_ptr_array_add(hidden, g_strdup(dir));
        } else if (errno != ENOENT) {
            error_set_errno(error, "cannot read %s/%s", path, dir);
            return NULL;
        }
        if (walk.seen > FOLDER_ENTRIES_MAX) {
            error_set(error, "%s has more than %d files; include a smaller directory", path,
                      FOLDER_ENTRIES_MAX);
            return NULL;
        }
    }
    return g_steal_pointer(&hidden);
}
