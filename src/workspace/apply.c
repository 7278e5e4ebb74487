/* Git reads and writes the user's files here through a git directory of Postern's own. It is given
 * the user's settings for line endings and modes, and no others. With no filter, driver or hook
 * defined, there is nothing that a change could make it run. */
#include "base/fd.h"
#include "base/tree.h"
#include "workspace/bare.h"
#include "workspace/hazards.h"
#include "workspace/install.h"
#include "workspace/merge.h"
#include "workspace/repository.h"

#include <fcntl.h>

typedef struct {
    const Repository *repository;
    GString *overridden;
    Entries *edits;
    Entries *untracked; /* before the edits; NULL if they touch no ignore rule */
} Caution;

static char **carried_settings(const Repository *repository)
{
    static const char *const names[] = {"core.autocrlf", "core.eol", "core.filemode",
                                        "core.symlinks"};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = repository_setting(repository, names[i]);
        g_autofree char *setting = g_strconcat(names[i], "=", value, NULL);
        if (value)
            g_strv_builder_add_many(builder, "-c", setting, NULL);
    }
    return g_strv_builder_end(builder);
}

/* The gate refuses most of these, but only here is it known where the user's git directory is. */
static bool check_paths(const Repository *repository, const char *state_dir,
                        const MergeSides *sides, GError **error)
{
    ENTRIES_FOREACH (node, sides->theirs) {
        const char *path = g_tree_node_key(node);
        g_autofree char *full = g_build_filename(repository->root, path, NULL);
        bool in_git_dir = path_is_within(full, repository->common_dir) &&
                          !path_is_within(repository->root, repository->common_dir);
        if (!work_tree_path_is_plain(path) || in_git_dir)
            return fail(error, "%s lies outside the work tree or in a git directory", path);
        if (repository_relative(repository, state_dir) && path_is_within(full, state_dir))
            return fail(error, "%s lies in Postern's own state, which no run may write", path);
        if (entries_get(sides->base, path)->mode == MODE_SUBMODULE ||
            entries_get(sides->theirs, path)->mode == MODE_SUBMODULE)
            return fail(error, "%s is a submodule, which apply cannot change", path);
    }
    return true;
}

static Entries *read_ours(const WorkTree *tree, const MergeSides *sides, GError **error)
{
    /* A file that the run added is there already if the change was applied before. */
    g_autoptr(Entries) known = entries_new();
    ENTRIES_FOREACH (node, sides->theirs) {
        const Entry *base = entries_get(sides->base, g_tree_node_key(node));
        entries_set(known, g_tree_node_key(node), base->mode ? base : g_tree_node_value(node));
    }
    return work_tree_read(tree, known, error);
}

static bool heed(const Caution *caution, Entries *paths, const char *what, GError **error)
{
    g_autoptr(GError) hazard = NULL;
    if (g_tree_nnodes(paths) == 0)
        return true;
    merger_fail(paths, what, &hazard);
    if (caution->overridden)
        g_string_append_printf(caution->overridden, "%s\n", hazard->message);
    else
        g_set_error(error, hazard->domain, hazard->code,
                    "%s\nread it first; `postern apply --force` takes it all the same",
                    hazard->message);
    return caution->overridden != NULL;
}

static bool check_before(Caution *caution, GError **error)
{
    g_autoptr(Entries) obeyed = hazards_find_obeyed(caution->repository, caution->edits, error);
    return obeyed &&
           heed(caution, obeyed,
                "the change edits hooks or settings that your git obeys:", error) &&
           (!hazards_edit_ignore_rules(caution->edits) ||
            (caution->untracked = hazards_list_untracked(caution->repository, error)));
}

static bool check_after(void *data, const char *stage, GError **error)
{
    const Caution *caution = data;
    if (!caution->untracked)
        return true;
    g_autoptr(Entries) now = hazards_list_untracked(caution->repository, error);
    if (!now)
        return false;
    g_autoptr(Entries) exposed = entries_new();
    ENTRIES_FOREACH (node, now) {
        const char *path = g_tree_node_key(node);
        if (!g_tree_lookup(caution->untracked, path) && !g_tree_lookup(caution->edits, path) &&
            !path_is_within(path, stage))
            entries_set(exposed, path, g_tree_node_value(node));
    }
    return heed(caution, exposed,
                "the change stops git ignoring files, which the next run could then read:", error);
}

static bool merge_into(const Merger *merger, const WorkTree *tree, MergeSides sides,
                       Caution caution, GError **error)
{
    AUTO_CLOSE int root_fd = open(merger->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0)
        return fail_errno(error, "cannot open %s", merger->root);
    if (!install_begin(root_fd, merger->root, error))
        return false;
    g_autoptr(GHashTable) observed = install_observe(root_fd, sides.theirs, error);
    g_autoptr(Entries) ours = observed ? read_ours(tree, &sides, error) : NULL;
    if (!ours)
        return false;
    sides.ours = ours;
    g_autoptr(Entries) conflicts = entries_new();
    g_autoptr(Entries) edits = merger_merge(merger, &sides, conflicts, error);
    if (!edits || !install_find_obstacles(root_fd, edits, conflicts, error))
        return false;
    if (g_tree_nnodes(conflicts) > 0)
        return merger_fail(conflicts, "the change conflicts with your files:", error);
    caution.edits = edits;
    bool done =
        g_tree_nnodes(edits) == 0 || (check_before(&caution, error) &&
                                      install_edits(tree, root_fd, edits, observed,
                                                    (InstallCheck){check_after, &caution}, error));
    g_clear_pointer(&caution.untracked, g_tree_unref);
    return done;
}

bool change_set_apply(const ChangeSet *changes, GError **error)
{
    g_autoptr(Merger) merger = merger_open(changes, error);
    if (!merger ||
        (changes->applied_tip && !merger_add_pack(merger, changes->applied_pack_path, error)))
        return false;
    merger->from = changes->applied_tip ?: merger->from;
    g_autoptr(Repository) repository = merger_open_repository(merger, error);
    g_autofree char *attributes = repository ? repository_attributes(repository, error) : NULL;
    g_autoptr(Entries) base = entries_new();
    g_autoptr(Entries) theirs = entries_new();
    MergeSides sides = {
        .base = base, .theirs = theirs, .base_commit = merger->from, .their_commit = merger->tip};
    if (!attributes ||
        !entries_diff(&merger->git, merger->from, merger->tip, base, theirs, error) ||
        !check_paths(repository, changes->state_dir, &sides, error))
        return false;

    g_autofree char *index_path = g_build_filename(changes->scratch_dir, "index", NULL);
    g_auto(GStrv) settings = carried_settings(repository);
    Git git = {.cwd = merger->root, .git_dir = merger->git_dir};
    WorkTree tree = {&git, (const char *const *)settings, index_path, merger->sha256};
    return bare_write(BARE_DIR(merger->git_dir), "info/attributes", attributes, error) &&
           merge_into(merger, &tree, sides, (Caution){repository, changes->overridden}, error);
}
