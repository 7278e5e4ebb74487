#include "cache/installed.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "model/record_facts.h"
#include "sandbox/limits/disk_watch.h"
#include "state/cleanup.h"
#include "workspace/dependency_folders.h"
#include "workspace/folders.h"
#include "workspace/git/work_tree.h"
#include "workspace/kept_files.h"
#include "workspace/layer.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define KEPT_DIR "cache/" CACHE_INSTALLED
#define SIZE_NOTE "bytes" /* a symlink whose text is the result of installed_measure() */

/* One directory of dependencies. */
typedef struct {
    char *shown; /* its path in the work tree */
    char *top;   /* a directory of Postern's on the host */
    char *path;  /* from `top`; a run may have chosen it, and what lies on it */
    char *key;   /* its name in the cache, which also depends on what it lies over */
    bool is_own; /* the run made it, and Postern did not */
} Place;

static char *kept_path(const char *state, const char *id)
{
    return g_build_filename(state, KEPT_DIR, id, NULL);
}

static void place_free(void *data)
{
    Place *place = data;
    g_free(place->shown);
    g_free(place->top);
    g_free(place->path);
    g_free(place->key);
    g_free(place);
}

/* `under` says what the directory adds to, and is NULL for one that the run made. */
static void add_place(GPtrArray *places, const char *shown, const char *under, const char *top,
                      const char *path)
{
    g_autofree char *both = g_strconcat(under ?: "", "/", shown, NULL);
    Place *place = g_new(Place, 1);
    *place = (Place){g_strdup(shown), g_strdup(top), g_strdup(path),
                     g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1), !under};
    g_ptr_array_add(places, place);
}

/* `record` is of the run that installed the dependencies. */
static GPtrArray *list_places(const Record *record, const Installation *installation)
{
    const Workspace *workspace = installation->workspace;
    const char *tree = workspace_written_dir(workspace);
    GPtrArray *places = g_ptr_array_new_with_free_func(place_free);
    for (guint i = 0; i < record->not_kept->len; i++) {
        const Omission *each = record->not_kept->pdata[i];
        if (g_str_equal(each->reason, KEPT_WHY_CACHE) && each->name &&
            work_tree_path_is_plain(each->name))
            add_place(places, each->name, NULL, tree, each->name);
    }
    g_autoptr(GArray) folders = folders_list(workspace, NULL);
    g_autofree char *uppers = folders_written_dir(workspace);
    for (guint i = 0; folders && i < folders->len; i++) {
        const Folder *folder = &g_array_index(folders, Folder, i);
        if (folder->kind == FOLDER_COPIED)
            add_place(places, folder->path, "copy", tree, folder->path);
        else if (folder->kind == FOLDER_DEPENDENCY && folder_is_overlay(workspace, folder))
            add_place(places, folder->path, "overlay", uppers, folder->path);
    }
    g_auto(GStrv) directories = json_to_strv(json_object_get(installation->layer, "directories"));
    for (size_t i = 0; directories[i]; i++) {
        g_autofree char *upper = layer_written_dir(SCRATCH_LAYER, i);
        add_place(places, directories[i], json_get_text(installation->layer, "key"),
                  installation->scratch_dir, upper);
    }
    return places;
}

static int open_top(const Place *place)
{
    return open(place->top, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Tools leave caches with a leading dot in a folder that they only read, and a file that Postern
 * hides from a run is a device in the overlay. */
static bool has_packages(int parent, const char *name)
{
    g_autoptr(DIR) dir = tree_open(parent, name);
    for (struct dirent *entry; dir && (entry = tree_next(dir));)
        if (entry->d_name[0] != '.' && entry->d_type != DT_CHR)
            return true;
    return false;
}

/* Returns whether anything was moved. `kept` is made if it is missing. */
static bool move_out(const GPtrArray *places, const char *kept)
{
    bool has_moved = false;
    for (guint i = 0; i < places->len; i++) {
        const Place *place = places->pdata[i];
        g_autofree char *above = g_path_get_dirname(place->path);
        g_autofree char *name = g_path_get_basename(place->path);
        g_autofree char *target = g_build_filename(kept, place->key, NULL);
        AUTO_CLOSE int top = open_top(place);
        AUTO_CLOSE int parent = open_beneath(top, above, O_PATH | O_DIRECTORY, NULL);
        bool is_wanted = !place->is_own || g_str_equal(name, "node_modules") ||
                         dependency_folder_is_venv(parent, name);
        has_moved |= is_wanted && has_packages(parent, name) && file_make_dirs(kept, NULL) &&
                     renameat2(parent, name, AT_FDCWD, target, RENAME_NOREPLACE) == 0;
    }
    return has_moved;
}

/* The directory is renamed first, so that no follow-up takes one that is half removed. If this
 * process dies, the next command removes the scratch directory. */
bool installed_remove(const char *state, const char *id, GError **error)
{
    g_autofree char *kept = kept_path(state, id);
    if (rmdir(kept) == 0 || errno == ENOENT)
        return true;
    g_autoptr(Scratch) bin = scratch_create(state, error);
    if (!bin)
        return false;
    bool is_moved = renameat(AT_FDCWD, kept, bin->lock, id) == 0 || errno == ENOENT ||
                    fail_errno(error, "cannot remove %s", kept);
    return tree_remove(AT_FDCWD, bin->path, is_moved ? error : NULL) && is_moved;
}

void installed_keep(const char *state, const Record *record, const Installation *from)
{
    if (!from->workspace || !record->name || record->parts[0] || record->unchecked_dir ||
        !record_has_ended(record))
        return;
    if (record->continues) {
        g_autofree char *emptied = kept_path(state, record->continues);
        rmdir(emptied);
    }
    g_autofree char *kept = kept_path(state, record->id);
    g_autoptr(GPtrArray) places = list_places(record, from);
    if (!move_out(places, kept))
        return;
    g_auto(GStrv) ids = state_list(state, KEPT_DIR);
    guint others = 0;
    for (char **id = ids; *id; id++)
        if (!g_str_equal(*id, record->id) && ++others >= INSTALLED_RUNS_MAX)
            installed_remove(state, *id, NULL);
}

/* Opens the directory that is to hold a place of the run's own, and makes it if need be. The
 * earlier run's change is in the workspace already, so a symlink may be in the way. With an
 * overlay, the checkout's files are not in `top`, and a new directory there would cover them. */
static int make_parent(const Place *place, const Workspace *workspace, const IndexFile *checkout)
{
    const Identity *owner = &workspace_checkout(workspace)->identity;
    IndexRange tracked = index_file_within(checkout, place->path);
    AUTO_CLOSE int fd = tracked.first == tracked.end ? open_top(place) : -1;
    for (const char *name = place->path, *end; fd >= 0 && (end = strchr(name, '/'));
         name = end + 1) {
        AUTO_CLOSE int above = take_fd(&fd);
        g_autofree char *so_far = g_strndup(place->path, (size_t)(end - place->path));
        const char *last = so_far + (name - place->path);
        if (index_file_find(checkout, so_far) ||
            (mkdirat(above, last, 0755) == 0 && owner->kind != IDENTITY_ROOTLESS &&
             fchownat(above, last, owner->uid, owner->gid, AT_SYMLINK_NOFOLLOW) < 0))
            return -1;
        fd = open_beneath(above, last, O_PATH | O_DIRECTORY, NULL);
    }
    return take_fd(&fd);
}

static bool move_in(const Place *place, const char *source, const Workspace *workspace,
                    const IndexFile *checkout)
{
    g_autofree char *above = g_path_get_dirname(place->path);
    g_autofree char *name = g_path_get_basename(place->path);
    AUTO_CLOSE int top = open_top(place);
    AUTO_CLOSE int parent = place->is_own ? make_parent(place, workspace, checkout)
                                          : open_beneath(top, above, O_PATH | O_DIRECTORY, NULL);
    if (renameat2(AT_FDCWD, source, parent, name,
                  place->is_own ? RENAME_NOREPLACE : RENAME_EXCHANGE) < 0)
        return false;
    if (!place->is_own)
        tree_remove(AT_FDCWD, source, NULL);
    return true;
}

static bool is_in_another(const GPtrArray *places, const Place *place)
{
    for (guint i = 0; place->is_own && i < places->len; i++) {
        const Place *other = places->pdata[i];
        if (!other->is_own && path_is_within(place->shown, other->shown))
            return true;
    }
    return false;
}

static bool has_any_for(const char *kept, const Record *earlier, const Workspace *workspace)
{
    return access(kept, F_OK) == 0 &&
           g_strcmp0(earlier->repository.path, workspace_root(workspace)) == 0;
}

GPtrArray *installed_take(const char *state, const Record *earlier, const Installation *to)
{
    GPtrArray *taken = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *kept = kept_path(state, earlier->id);
    /* The lock keeps two follow-ups from exchanging directories with each other. */
    AUTO_CLOSE int lock =
        has_any_for(kept, earlier, to->workspace) ? file_lock(kept, LOCK_EX, NULL) : -1;
    g_autoptr(IndexFile) checkout = lock < 0 ? NULL : workspace_read_index(to->workspace, NULL);
    g_autoptr(GPtrArray) places = checkout ? list_places(earlier, to) : NULL;
    if (places)
        unlinkat(lock, SIZE_NOTE, 0);
    for (guint i = 0; places && i < places->len; i++) {
        const Place *place = places->pdata[i];
        g_autofree char *source = g_build_filename(kept, place->key, NULL);
        if (access(source, F_OK) == 0 && !is_in_another(places, place) &&
            move_in(place, source, to->workspace, checkout))
            g_ptr_array_add(taken, g_strdup(place->shown));
    }
    return taken;
}

void installed_give_back(const char *state, const Record *earlier, const Installation *from)
{
    g_autofree char *kept = kept_path(state, earlier->id);
    g_autoptr(GPtrArray) places =
        has_any_for(kept, earlier, from->workspace) ? list_places(earlier, from) : NULL;
    if (places)
        move_out(places, kept);
}

uint64_t installed_measure(const char *kept)
{
    g_autofree char *note = g_build_filename(kept, SIZE_NOTE, NULL);
    g_autofree char *noted = g_file_read_link(note, NULL);
    if (noted)
        return g_ascii_strtoull(noted, NULL, 10);
    uint64_t bytes = disk_watch_measure(kept);
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, bytes);
    if (bytes > 0)
        (void)!symlink(text, note);
    return bytes;
}
