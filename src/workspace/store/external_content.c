#include "workspace/store/external_content.h"

#include "base/fd.h"
#include "base/text.h"
#include "base/tree.h"
#include "workspace/git/work_tree.h"

#include <fcntl.h>

#define LFS_POINTER_START "version https://git-lfs.github.com/spec/"

enum {
    ATTRIBUTES_BYTES_MAX = 16 << 20,
    LFS_POINTER_BYTES_MAX = 1024,
    NAMED_MAX = 3,
};

/* Why something is left out. */
typedef enum {
    NOT_INITIALISED,
    NOT_FETCHED,
    TOO_LARGE,
    REASON_COUNT,
} Reason;

typedef struct {
    const Repository *repository;
    const char *excluded;
    int root_fd;
    Entries *taken;
    guint64 taken_bytes;
    GPtrArray *left_out[REASON_COUNT]; /* of paths */
} Listing;

/* A submodule or an LFS file, which is taken whole or not at all. */
typedef struct {
    Entries *paths;
    guint64 bytes;
} Unit;

static GString *read_beneath(int root_fd, const char *path, size_t limit)
{
    AUTO_CLOSE int fd = open_beneath(root_fd, path, O_RDONLY | O_NONBLOCK, NULL);
    return fd < 0 ? NULL : fd_read_all(fd, limit, NULL);
}

static bool exists(int root_fd, const char *path)
{
    struct stat status;
    return work_tree_stat(root_fd, path, &status, NULL) && status.st_mode;
}

static bool attributes_name_lfs(int root_fd)
{
    g_autoptr(GString) rules = read_beneath(root_fd, ".gitattributes", ATTRIBUTES_BYTES_MAX);
    return rules && strstr(rules->str, "filter=lfs");
}

/* Takes the next line of `git ls-files -z -v --stage`: "TAG MODE ID STAGE\tPATH", or "? PATH". A
 * file whose edits are hidden from git is passed over, so that they stay out of the run. */
static bool next_listed(Span *rest, const char **path, bool *is_submodule)
{
    for (Span line; span_take(rest, '\0', &line);) {
        bool is_untracked = span_starts_with(line, "? ");
        const char *tab = strchr(line.data, '\t');
        if (is_untracked || (tab && (line.data[0] == 'H' || line.data[0] == 'M'))) {
            *path = is_untracked ? line.data + 2 : tab + 1;
            *is_submodule = !is_untracked && g_str_has_prefix(line.data + 2, "160000");
            return true;
        }
    }
    return false;
}

static bool add_file(Listing *listing, Unit *unit, const char *path, GError **error)
{
    struct stat status;
    if (!work_tree_path_is_plain(path) ||
        (listing->excluded && path_is_within(path, listing->excluded)))
        return true;
    if (!work_tree_stat(listing->root_fd, path, &status, error))
        return false;
    if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
        entries_set(unit->paths, path, &(Entry){0});
        unit->bytes += (guint64)status.st_size;
    }
    return true;
}

static void leave_out(Listing *listing, Reason reason, const char *path)
{
    g_ptr_array_add(listing->left_out[reason], g_strdup(path));
}

static bool add_submodule(Listing *listing, Unit *unit, const char *path, GError **error)
{
    g_autofree char *dot_git = work_tree_join(path, ".git");
    g_autofree char *dir = g_build_filename(listing->repository->root, path, NULL);
    Git git = {.cwd = dir, .git_dir = ".git"};
    g_autoptr(GString) list =
        work_tree_path_is_plain(path) && exists(listing->root_fd, dot_git)
            ? git_run(&git, GIT_ARGS("-c", "core.fsmonitor=", "ls-files", "-z", "-v", "--stage"),
                      span_of(""), NULL, NULL)
            : NULL;
    if (!list) {
        leave_out(listing, NOT_INITIALISED, path);
        return true;
    }
    const char *name;
    bool is_submodule;
    for (Span rest = span_of_string(list); next_listed(&rest, &name, &is_submodule);) {
        g_autofree char *inner = work_tree_join(path, name);
        if (!(is_submodule ? add_submodule : add_file)(listing, unit, inner, error))
            return false;
    }
    return true;
}

static bool take(Listing *listing, const char *path, bool is_submodule, GError **error)
{
    g_autoptr(Entries) paths = entries_new();
    Unit unit = {paths};
    if (!(is_submodule ? add_submodule : add_file)(listing, &unit, path, error))
        return false;
    if (g_tree_nnodes(paths) == 0)
        return true;
    g_autoptr(GString) small = !is_submodule && unit.bytes <= LFS_POINTER_BYTES_MAX
                                   ? read_beneath(listing->root_fd, path, LFS_POINTER_BYTES_MAX)
                                   : NULL;
    if (small && g_str_has_prefix(small->str, LFS_POINTER_START)) {
        leave_out(listing, NOT_FETCHED, path);
    } else if (g_tree_nnodes(listing->taken) + g_tree_nnodes(paths) > EXTERNAL_FILES_MAX ||
               listing->taken_bytes + unit.bytes > (guint64)EXTERNAL_GIB_MAX << 30) {
        leave_out(listing, TOO_LARGE, path);
    } else {
        entries_add_all(listing->taken, paths);
        listing->taken_bytes += unit.bytes;
        if (is_submodule)
            entries_set(listing->taken, path, &(Entry){.mode = MODE_SUBMODULE});
    }
    return true;
}

/* Takes the submodules, or else the files, that `git ls-files` lists with these arguments. */
static bool take_listed(Listing *listing, const char *const *args, bool wants_submodules,
                        GError **error)
{
    Git git = repository_git(listing->repository->root);
    g_autoptr(GString) list = git_run(&git, args, span_of(""), NULL, error);
    const char *path;
    bool is_submodule;
    for (Span rest = list ? span_of_string(list) : span_of("");
         next_listed(&rest, &path, &is_submodule);)
        if (is_submodule == wants_submodules && !g_tree_lookup(listing->taken, path) &&
            !take(listing, path, is_submodule, error))
            return false;
    return list != NULL;
}

char *external_content_name_paths(const GPtrArray *paths)
{
    GString *names = g_string_new("");
    for (guint i = 0; i < MIN(paths->len, NAMED_MAX); i++)
        text_append_safe(g_string_append(names, i ? ", " : ""), span_of(paths->pdata[i]),
                         TEXT_ONE_LINE);
    if (paths->len > NAMED_MAX)
        g_string_append_printf(names, " and %u more", paths->len - NAMED_MAX);
    return g_string_free(names, FALSE);
}

static char *explain(Reason reason, const GPtrArray *paths)
{
    g_autofree char *names = external_content_name_paths(paths);
    if (reason == NOT_INITIALISED)
        return g_strdup_printf("a submodule that is not checked out is empty in the run: %s; to "
                               "get it, run `git submodule update --init --recursive`",
                               names);
    if (reason == NOT_FETCHED)
        return g_strdup_printf("a Git LFS file that is not fetched is a pointer in the run: %s; to "
                               "get it, run `git lfs pull`",
                               names);
    return g_strdup_printf("a run gets at most %d GiB and %d files from submodules and Git LFS, so "
                           "it lacks the content of %s",
                           EXTERNAL_GIB_MAX, EXTERNAL_FILES_MAX, names);
}

Entries *external_content_list(const Repository *repository, const char *excluded,
                               GPtrArray *warnings, GError **error)
{
    AUTO_CLOSE int root_fd = open(repository->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(Entries) taken = entries_new();
    Listing listing = {repository, excluded, root_fd, taken};
    for (Reason reason = 0; reason < REASON_COUNT; reason++)
        listing.left_out[reason] = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *lfs_objects = g_build_filename(repository->common_dir, "lfs/objects", NULL);
    g_autoptr(DIR) stored = tree_open(AT_FDCWD, lfs_objects);
    bool has_lfs = (stored && tree_next(stored)) || attributes_name_lfs(root_fd);
    bool is_listed =
        (!exists(root_fd, ".gitmodules") ||
         take_listed(&listing, GIT_ARGS(REPOSITORY_NO_HOOKS, "ls-files", "-z", "-v", "--stage"),
                     true, error)) &&
        (!has_lfs ||
         take_listed(&listing,
                     GIT_ARGS(REPOSITORY_NO_HOOKS, "--no-literal-pathspecs", "ls-files", "-z", "-v",
                              "--stage", "--others", "--exclude-standard", ":(attr:filter=lfs)"),
                     false, error));
    for (Reason reason = 0; reason < REASON_COUNT; reason++) {
        if (listing.left_out[reason]->len > 0)
            g_ptr_array_add(warnings, explain(reason, listing.left_out[reason]));
        g_ptr_array_unref(listing.left_out[reason]);
    }
    return is_listed ? g_steal_pointer(&taken) : NULL;
}

void external_content_warn_of_none(const char *tree, const char *who, GPtrArray *warnings)
{
    AUTO_CLOSE int root_fd = open(tree, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GString) modules = read_beneath(root_fd, ".gitmodules", ATTRIBUTES_BYTES_MAX);
    if (modules && modules->len > 0)
        g_ptr_array_add(warnings, g_strdup_printf("submodules are empty in %s", who));
    if (attributes_name_lfs(root_fd))
        g_ptr_array_add(warnings, g_strdup_printf("Git LFS files are pointers in %s", who));
}

char *external_content_submodule_names(const Repository *repository, Entries *external)
{
    static const char prefix[] = "submodule.", suffix[] = ".path";
    GString *names = g_string_new("");
    g_autofree char *file = g_build_filename(repository->root, ".gitmodules", NULL);
    g_autoptr(GString) list = access(file, F_OK) < 0
                                  ? NULL
                                  : git_run(&(Git){.cwd = "/"},
                                            GIT_ARGS("config", "-z", "-f", file, "--get-regexp",
                                                     "^submodule\\..+\\.path$"),
                                            span_of(""), NULL, NULL);
    Span rest = list ? span_of_string(list) : span_of(""), path, key;
    while (span_take(&rest, '\0', &path) && span_take(&path, '\n', &key))
        if (entries_get(external, path.data)->mode == MODE_SUBMODULE)
            g_string_append_printf(names, "%.*s\n",
                                   (int)(key.len - strlen(prefix) - strlen(suffix)),
                                   key.data + strlen(prefix));
    return g_string_free(names, FALSE);
}
