/* Git reads and writes the user's files here through a git directory of Postern's own. It is given
 * the user's settings for line endings and modes, and no others. With no filter, driver or hook
 * defined, there is nothing that a change could make it run. */
#include "change/work_tree/apply.h"

#include "base/tree.h"
#include "change/work_tree/apply_plan.h"
#include "change/work_tree/journal.h"
#include "change/work_tree/rebase.h"
#include "change/work_tree/side_effects.h"
#include "workspace/git/bare.h"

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

/* If there are any `paths`, fails with the message `what`, or with --force notes it in the
 * outcome. */
static bool refuse_unless_forced(const ApplyContext *context, Entries *paths, const char *what,
                                 GError **error)
{
    if (g_tree_nnodes(paths) == 0)
        return true;
    g_autofree char *names = merger_name_paths(paths);
    const Unasked *unasked = context->request->unasked;
    if (unasked)
        ENTRIES_FOREACH (node, paths)
            entries_set(unasked->needing_force, g_tree_node_key(node),
                        entries_get(context->outcome->wanted, g_tree_node_key(node)));
    if (!context->request->force)
        return fail_as(
            ERROR_CONFLICT, error,
            "%s %s\nread the change with `postern diff`; to apply it anyway: postern apply --force",
            what, names);
    g_string_append_printf(context->outcome->overridden, "%s %s\n", what, names);
    return true;
}

/* *untracked stays NULL if the edits touch no ignore rule. It also does for --live, which takes
 * only new rules, and must not roll one back because the user made a file meanwhile. */
static bool check_before(const ApplyContext *context, Entries *edits, Entries **untracked,
                         GError **error)
{
    g_autoptr(Entries) hooks_and_config =
        side_effects_find_hooks_and_config(context->repository, edits, error);
    return hooks_and_config &&
           refuse_unless_forced(context, hooks_and_config,
                                "the change edits hooks or settings that your git obeys:", error) &&
           (context->request->unasked || !side_effects_has_ignore_rules(edits) ||
            (*untracked = side_effects_list_untracked(context->repository, error)));
}

static bool check_after(const ApplyContext *context, Entries *edits, Entries *untracked,
                        GError **error)
{
    if (!untracked)
        return true;
    g_autoptr(Entries) now = side_effects_list_untracked(context->repository, error);
    if (!now)
        return false;
    g_autoptr(Entries) exposed = entries_new();
    ENTRIES_FOREACH (node, now) {
        const char *path = g_tree_node_key(node);
        if (!g_tree_lookup(untracked, path) && !g_tree_lookup(edits, path) &&
            !path_is_within(path, context->install->temp_dir))
            entries_set(exposed, path, g_tree_node_value(node));
    }
    return refuse_unless_forced(
        context, exposed,
        "the change stops git ignoring files, which the next run could then read:", error);
}

static bool write_new_files(const ApplyContext *context, Entries *edits, GError **error)
{
    const Install *install = context->install;
    if (!work_tree_render(context->tree, edits, install->new_prefix, error))
        return false;
    ENTRIES_FOREACH (node, edits) {
        const char *path = g_tree_node_key(node);
        const Entry *entry = g_tree_node_value(node);
        const struct stat *old = g_hash_table_lookup(install->observed, path);
        if (S_ISREG(old->st_mode) && S_ISREG(entry->mode) &&
            !install_set_permissions(
                install, path,
                file_version_permissions(old->st_mode, entry->mode == MODE_EXECUTABLE), error))
            return false;
    }
    return true;
}

static bool write_edits(const ApplyContext *context, Entries *edits, Entries *untracked,
                        const BranchMove *move, GError **error)
{
    const ApplyRequest *request = context->request;
    Install *install = context->install;
    if (!install_make_temp_dir(install, error))
        return false;
    if (!write_new_files(context, edits, error) ||
        !journal_write(request->journal_path, install, edits, move, request->journal_note, error) ||
        !install_place(install, edits, error) || !check_after(context, edits, untracked, error) ||
        (move->ref && !branch_move_forward(move, context->repository, error))) {
        if (install_roll_back(install, error))
            journal_remove(request->journal_path, NULL);
        return false;
    }
    ENTRIES_FOREACH (node, edits)
        if (install_deletes(edits, g_tree_node_key(node)))
            install_prune_dirs(install, g_tree_node_key(node));
    if (request->unasked && request->unasked->written)
        entries_add_all(request->unasked->written, edits);
    return install_remove_temp_dir(install, error);
}

static bool plan_and_write(const ApplyContext *context, GError **error)
{
    const ApplyRequest *request = context->request;
    ApplyOutcome *outcome = context->outcome;
    g_autoptr(Entries) edits = apply_plan(context, error);
    g_autoptr(Entries) untracked = NULL;
    g_auto(BranchMove) move = {0};
    if (!edits)
        return false;
    if (request->commits && held_back_count(&outcome->held, HELD_OVERWRITE) > 0) {
        g_autofree char *names = merger_name_paths(outcome->held.paths[HELD_OVERWRITE]);
        return fail_as(ERROR_CONFLICT, error,
                       "the change would overwrite work that is in none of your commits: %s\n"
                       "nothing was changed; to apply the change anyway: %s --commits --force",
                       names, request->command);
    }
    outcome->file_count = g_tree_nnodes(edits);
    if ((outcome->file_count > 0 && !check_before(context, edits, &untracked, error)) ||
        (request->commits && !rebase_plan(context->merger, context->repository, request->command,
                                          request->force, &move, &outcome->commit_count, error)))
        return false;
    if (outcome->file_count > 0 || move.ref)
        return write_edits(context, edits, untracked, &move, error);
    return !request->journal_always || journal_write(request->journal_path, context->install, edits,
                                                     &move, request->journal_note, error);
}

bool change_set_apply(const ChangeSet *changes, Install *install, const ApplyRequest *request,
                      ApplyOutcome *outcome, GError **error)
{
    outcome->marked = entries_new();
    outcome->wanted = entries_new();
    outcome->unmarkable = entries_new();
    outcome->overridden = g_string_new(NULL);
    g_autoptr(Merger) merger = merger_open(changes, error);
    g_autoptr(Repository) repository = merger ? merger_open_repository(merger, error) : NULL;
    g_autofree char *attributes = repository ? repository_attributes(repository, error) : NULL;
    if (!attributes || !bare_write(BARE_DIR(merger->git_dir), "info/attributes", attributes, error))
        return false;

    g_autofree char *index_path = g_build_filename(changes->scratch_dir, "index", NULL);
    g_auto(GStrv) settings = carried_settings(repository);
    Git git = {.cwd = merger->root, .git_dir = merger->git_dir};
    WorkTree tree = {&git, (const char *const *)settings, index_path, merger->sha256};
    return plan_and_write(
        &(ApplyContext){merger, repository, &tree, install, changes->state_dir, request, outcome},
        error);
}

void apply_outcome_clear(ApplyOutcome *outcome)
{
    held_back_clear(&outcome->held);
    g_clear_pointer(&outcome->marked, g_tree_unref);
    g_clear_pointer(&outcome->wanted, g_tree_unref);
    g_clear_pointer(&outcome->unmarkable, g_tree_unref);
    if (outcome->overridden)
        g_string_free(outcome->overridden, TRUE);
    g_free(outcome->part_tip);
}
