#include "workspace/layer.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "workspace/capture.h"
#include "workspace/git/work_tree.h"
#include "workspace/include.h"
#include "workspace/layer_git.h"
#include "workspace/pool.h"
#include "workspace/workspace_state.h"

#include <fcntl.h>

#define DESCRIPTION "layer.json"

enum {
    DESCRIPTION_BYTES_MAX = 16 << 20
};

GString *layer_list_inputs(const Workspace *workspace, char *const *patterns, GError **error)
{
    const Checkout *checkout = workspace_checkout(workspace);
    g_autofree char *git_dir = workspace_base_git_dir(workspace, error);
    g_autofree char *checkout_index = checkout_index_path(checkout);
    g_autofree char *index = g_strconcat("GIT_INDEX_FILE=", checkout_index, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "--work-tree=.", "ls-files", "-z", "--stage", "--cached",
                            "--ignored", NULL);
    for (; *patterns; patterns++)
        g_strv_builder_add_many(builder, "--exclude", *patterns, NULL);
    g_auto(GStrv) args = g_strv_builder_end(builder);
    Git git = {.cwd = git_dir, .git_dir = git_dir, .env = GIT_ARGS(index)};
    return git_dir ? git_run(&git, (const char *const *)args, span_of(""), NULL, error) : NULL;
}

json_t *layer_read(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, DESCRIPTION, NULL);
    g_autoptr(GString) text = file_read(AT_FDCWD, path, DESCRIPTION_BYTES_MAX, NULL);
    return text ? json_parse(span_of_string(text), NULL) : NULL;
}

static bool copy_path(const char *from, const char *to, const Identity *owner, const char *path,
                      GError **error)
{
    g_autoptr(GPtrArray) copied = g_ptr_array_new_with_free_func(g_free);
    Inclusion inclusion = {from, &(BareDir){to, owner->uid, owner->gid}, &(IndexFile){0}, copied};
    return include_copy_path(&inclusion, path, error);
}

bool layer_begin(const char *dir, const Workspace *workspace, Span inputs, const char *tag,
                 GError **error)
{
    const Checkout *checkout = workspace_checkout(workspace);
    g_autofree char *base = checkout_tree_path(checkout);
    g_autofree char *tree = g_build_filename(dir, LAYER_TREE, NULL);
    g_autofree char *cache = g_build_filename(dir, LAYER_CACHE, NULL);
    if (!identity_remake_dir(&checkout->identity, tree, error) ||
        !identity_remake_dir(&checkout->identity, cache, error))
        return false;
    for (Span path, fields; span_take(&inputs, '\0', &path) && span_take(&path, '\t', &fields);) {
        g_autofree char *full = g_build_filename(base, path.data, NULL);
        /* A sparse checkout lacks some of the inputs. */
        if (!span_starts_with(fields, "160000") && lstat(full, &(struct stat){0}) == 0 &&
            !copy_path(base, tree, &checkout->identity, path.data, error))
            return false;
    }
    return layer_git_create(tree, workspace, tag, error);
}

/* Adds to `layer` the topmost files and directories that the base commit does not have. */
static bool find_new(const IndexFile *checkout_index, DIR *dir, const char *prefix, json_t *layer,
                     GError **error)
{
    json_t *directories = json_object_get(layer, "directories"),
           *files = json_object_get(layer, "files");
    for (struct dirent *entry; (entry = tree_next(dir));) {
        g_autofree char *path = work_tree_join(prefix, entry->d_name);
        g_autoptr(DIR) child = tree_open(dirfd(dir), entry->d_name);
        IndexRange below = index_file_below(checkout_index, path);
        if (index_file_find(checkout_index, path) || !work_tree_path_is_plain(path) ||
            (below.first < below.end && !child))
            continue;
        if (below.first < below.end) {
            if (!find_new(checkout_index, child, path, layer, error))
                return false;
        } else if (json_array_append_new(child ? directories : files, json_string(path)) < 0 ||
                   json_array_size(directories) + json_array_size(files) > LAYER_PATHS_MAX) {
            return fail(
                error,
                "the command made more than %d new files and directories next to tracked ones, or "
                "one whose name is not UTF-8; have it write into fewer directories",
                LAYER_PATHS_MAX);
        }
    }
    return true;
}

/* Whether the directory `name` has a .gitignore with the line "*", as husky and uv write. */
static bool ignores_itself(int tree_fd, const char *name)
{
    g_autofree char *path = work_tree_join(name, ".gitignore");
    AUTO_CLOSE int fd = open_beneath(tree_fd, path, O_RDONLY | O_NONBLOCK, NULL);
    char start[256];
    ssize_t len = fd < 0 ? 0 : pread(fd, start, sizeof start, 0);
    for (Span rest = {start, (size_t)MAX(len, 0)}, line; span_take(&rest, '\n', &line);)
        if (span_is(line, "*"))
            return true;
    return false;
}

char *layer_find_unignored(const char *dir, const json_t *layer, const Workspace *workspace)
{
    g_autofree char *made = g_build_filename(dir, LAYER_TREE, NULL);
    AUTO_CLOSE int made_fd = open(made, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GString) paths = g_string_new(NULL);
    for (const char *const *kind = GIT_ARGS("directories", "files"); *kind; kind++) {
        g_auto(GStrv) names = json_to_strv(json_object_get(layer, *kind));
        for (char **name = names; *name; name++)
            if (!ignores_itself(made_fd, *name))
                g_string_append_printf(paths, "./%s%s%c", *name, **kind == 'd' ? "/" : "", '\0');
    }
    g_autofree char *git_dir = workspace_base_git_dir(workspace, NULL);
    g_autofree char *tree = checkout_tree_path(workspace_checkout(workspace));
    g_autofree char *own = g_strconcat("core.excludesFile=", workspace->scratch_dir,
                                       "/notes/" CAPTURE_NOTE_EXCLUDES, NULL);
    g_autoptr(GString) ignored = git_dir
                                     ? git_run(&(Git){.cwd = tree, .git_dir = git_dir},
                                               GIT_ARGS("-c", own, "--work-tree=.", "check-ignore",
                                                        "--no-index", "-z", "--stdin"),
                                               span_of_string(paths), &(int){0}, NULL)
                                     : NULL;
    /* Git prints the paths that are ignored, in the order in which it was given them. */
    Span matches = ignored ? span_of_string(ignored) : span_of(""), match;
    for (Span rest = span_of_string(paths), path; span_take(&rest, '\0', &path);)
        if (!span_take(&matches, '\0', &match) || !span_is(match, path.data))
            return span_dup(span_skip(path, 2));
    return NULL;
}

bool layer_check_clear(const json_t *layer, const Workspace *workspace, GError **error)
{
    g_auto(GStrv) directories = json_to_strv(json_object_get(layer, "directories"));
    for (char **name = directories; *name; name++) {
        g_autofree char *path = g_build_filename(workspace_written_dir(workspace), *name, NULL);
        g_autoptr(DIR) dir = tree_open(AT_FDCWD, path);
        if (!dir || tree_next(dir))
            return fail(error,
                        "the setup makes %s, which would hide what --include or the last run put "
                        "there; to run without the setup, add --setup none",
                        *name);
    }
    return true;
}

/* Sets "directories", "files" and "unignored". */
static bool list_paths(const char *dir, const Workspace *workspace, json_t *layer, GError **error)
{
    g_autoptr(IndexFile) checkout_index = workspace_read_index(workspace, error);
    if (!checkout_index)
        return false;
    g_autofree char *path = g_build_filename(dir, LAYER_TREE, NULL);
    g_autoptr(DIR) tree = tree_open(AT_FDCWD, path);
    if (!tree)
        return fail_errno(error, "cannot open %s", path);
    json_object_update_new(layer, json_pack("{s:[], s:[]}", "directories", "files"));
    if (!find_new(checkout_index, tree, "", layer, error))
        return false;
    g_autofree char *unignored = layer_find_unignored(dir, layer, workspace);
    json_object_set_new(layer, "unignored", json_string(unignored));
    return true;
}

json_t *layer_finish(const char *dir, const Workspace *workspace, json_t *more, GError **error)
{
    g_autoptr(DIR) top = tree_open(AT_FDCWD, dir);
    g_autoptr(DIR) tree = top ? tree_open(dirfd(top), LAYER_TREE) : NULL;
    g_autoptr(DIR) cache = tree ? tree_open(dirfd(top), LAYER_CACHE) : NULL;
    if (cache && !tree_remove(dirfd(tree), ".git", error))
        return NULL;
    if (!cache || syncfs(dirfd(top)) < 0) {
        error_set_errno(error, "the command succeeded, but what it made cannot be saved in %s",
                        dir);
        return NULL;
    }
    g_autoptr(json_t) layer = json_pack("{s:b}", "cache", tree_next(cache) != NULL);
    json_object_update(layer, more);
    if (!list_paths(dir, workspace, layer, error))
        return NULL;
    g_autofree char *path = g_build_filename(dir, DESCRIPTION, NULL),
                    *text = json_print(layer, true);
    return file_replace(path, span_of(text), true, error) ? g_steal_pointer(&layer) : NULL;
}

static bool meets_checkout(const json_t *layer, const Workspace *workspace)
{
    g_autofree char *tree = checkout_tree_path(workspace_checkout(workspace));
    AUTO_CLOSE int tree_fd = open(tree, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (const char *const *kind = GIT_ARGS("directories", "files"); *kind; kind++) {
        g_auto(GStrv) names = json_to_strv(json_object_get(layer, *kind));
        for (char **name = names; *name; name++) {
            AUTO_CLOSE int fd = open_beneath(tree_fd, *name, O_PATH, NULL);
            if (fd >= 0 || errno != ENOENT)
                return true;
        }
    }
    return false;
}

/* The paths were listed against the commit that the layer was built on. Another with the same
 * inputs may track one of them, or have a symlink above it. */
static bool fit_to_base(const char *dir, json_t *layer, const Workspace *workspace, GError **error)
{
    return !meets_checkout(layer, workspace) || list_paths(dir, workspace, layer, error);
}

static char *own_path(const char *own_dir, const char *kind, size_t number)
{
    return g_strdup_printf("%s/%s-%zu", own_dir, kind, number);
}

char *layer_written_dir(const char *own_dir, size_t index)
{
    return own_path(own_dir, "upper", index);
}

bool layer_attach(const char *dir, json_t *layer, const Workspace *workspace, const char *own_dir,
                  GError **error)
{
    const Identity *owner = &workspace_checkout(workspace)->identity;
    const char *written = workspace_written_dir(workspace);
    g_autofree char *tree = g_build_filename(dir, LAYER_TREE, NULL);
    if (!fit_to_base(dir, layer, workspace, error))
        return false;
    g_auto(GStrv) directories = json_to_strv(json_object_get(layer, "directories"));
    g_auto(GStrv) files = json_to_strv(json_object_get(layer, "files"));
    if (!file_make_dirs(own_dir, error) || !pool_add_claim(dir, own_dir, error))
        return false;
    for (char **path = files; *path; path++)
        if (!copy_path(tree, written, owner, *path, error))
            return false;
    /* The last pair of overlay directories is for the package caches. */
    size_t count = g_strv_length(directories);
    for (size_t i = 0; i < count + json_is_true(json_object_get(layer, "cache")); i++) {
        g_autofree char *upper = own_path(own_dir, "upper", i),
                        *work = own_path(own_dir, "work", i);
        if (!identity_make_dir(owner, upper, error) || !identity_make_dir(owner, work, error) ||
            (i < count && !workspace_make_dir(workspace, directories[i], error)))
            return false;
    }
    return workspace_exclude_paths(workspace, directories, error) &&
           workspace_exclude_paths(workspace, files, error);
}

void layer_add_mounts(const char *dir, const json_t *layer, const Workspace *workspace,
                      const char *own_dir, const char *cache, MountPlan *plan)
{
    g_auto(GStrv) directories = json_to_strv(json_object_get(layer, "directories"));
    size_t count = g_strv_length(directories);
    for (size_t i = 0; i < count + (cache && json_is_true(json_object_get(layer, "cache"))); i++) {
        g_autofree char *upper = own_path(own_dir, "upper", i),
                        *work = own_path(own_dir, "work", i);
        g_autofree char *lower =
            g_build_filename(dir, i < count ? LAYER_TREE : LAYER_CACHE, directories[i], NULL);
        g_autofree char *target = g_build_filename(
            i < count ? workspace_root_in_sandbox(workspace) : cache, directories[i], NULL);
        mount_plan_add_overlay(plan, target, lower, upper, work);
    }
}
