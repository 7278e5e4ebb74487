#include "change/work_tree/apply_plan.h"

#include "base/tree.h"
#include "change/commits/selection.h"
#include "change/work_tree/obstacles.h"
#include "change/work_tree/side_effects.h"

typedef struct {
    const ApplyContext *context;
    char *start;
    Entries *wanted; /* all that differs between `start` and the tip, as the tip has it */
    Entries *base;   /* these three list the selected paths */
    Entries *ours;
    Entries *theirs;
    Entries *taken; /* `theirs`, less what is held back or cannot be marked */
} Plan;

static void plan_clear(Plan *plan)
{
    g_free(plan->start);
    g_tree_unref(plan->wanted);
    g_tree_unref(plan->base);
    g_clear_pointer(&plan->ours, g_tree_unref);
    g_tree_unref(plan->theirs);
    g_tree_unref(plan->taken);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

static MergeSides sides_with(const Plan *plan, Entries *theirs, MergeStyle style)
{
    const Merger *merger = plan->context->merger;
    return (MergeSides){plan->base, plan->ours, theirs, plan->start, merger->tip, style};
}

static bool must_wait(const ApplyContext *context, const char *path, const Entry *before,
                      const Entry *entry)
{
    const Unasked *unasked = context->request->unasked;
    const Entry *known = g_tree_lookup(unasked->needing_force, path);
    if ((known && entry_equal(known, entry)) ||
        side_effects_may_expose(context->merger, path, before, entry)) {
        entries_set(unasked->forceable, path, entry);
        return true;
    }
    g_tree_remove(unasked->needing_force, path);
    bool is_busy = install_is_being_written(context->install, path);
    if (is_busy)
        entries_set(unasked->busy, path, entry);
    return is_busy;
}

static bool select_paths(Plan *plan, GError **error)
{
    const Merger *merger = plan->context->merger;
    const ApplyRequest *request = plan->context->request;
    g_autoptr(Entries) before = entries_new();
    g_autoptr(Entries) after = entries_new();
    if ((request->again && request->applied.tip &&
         !entries_diff(&merger->git, merger->from, merger->tip, before, after, error)) ||
        !entries_diff(&merger->git, plan->start, merger->tip, before, plan->wanted, error))
        return false;
    entries_add_all(after, plan->wanted);
    ENTRIES_FOREACH (node, after) {
        const char *path = g_tree_node_key(node);
        if (!selection_has(request->selection, path) || g_tree_lookup(request->skipped, path) ||
            (request->unasked &&
             must_wait(plan->context, path, entries_get(before, path), g_tree_node_value(node))))
            continue;
        entries_set(plan->base, path, entries_get(before, path));
        entries_set(plan->theirs, path, g_tree_node_value(node));
    }
    return selection_check(request->selection, after, error);
}

/* The gate refuses most of these, but only here is it known where the user's git directory is. */
static bool check_paths(const Plan *plan, GError **error)
{
    const Repository *repository = plan->context->repository;
    const char *state_dir = plan->context->state_dir;
    ENTRIES_FOREACH (node, plan->theirs) {
        const char *path = g_tree_node_key(node);
        g_autofree char *full = g_build_filename(repository->root, path, NULL);
        bool in_git_dir = path_is_within(full, repository->common_dir) &&
                          !path_is_within(repository->root, repository->common_dir);
        if (!work_tree_path_is_plain(path) || in_git_dir)
            return fail(error,
                        "the change writes to %s, which is outside the work tree or in a git "
                        "directory, so it cannot be applied",
                        path);
        if (repository_relative(repository, state_dir) && path_is_within(full, state_dir))
            return fail(error,
                        "the change writes to %s, which is in Postern's own state directory, so it "
                        "cannot be applied",
                        path);
        if (entries_get(plan->base, path)->mode == MODE_SUBMODULE ||
            entries_get(plan->theirs, path)->mode == MODE_SUBMODULE)
            return fail(error,
                        "%s is a submodule, which apply cannot change\nto put the change on a "
                        "branch: %s --force --branch NAME",
                        path, plan->context->request->command);
    }
    return true;
}

static bool read_ours(Plan *plan, GError **error)
{
    /* A file that the run added is there already if the change was applied before. */
    g_autoptr(Entries) known = entries_new();
    ENTRIES_FOREACH (node, plan->theirs) {
        const Entry *base = entries_get(plan->base, g_tree_node_key(node));
        entries_set(known, g_tree_node_key(node), base->mode ? base : g_tree_node_value(node));
        if (!install_observe(plan->context->install, g_tree_node_key(node), error))
            return false;
    }
    if (!(plan->ours = work_tree_read(plan->context->tree, known, error)))
        return false;
    /* An applied file that the run now ignores has left its change, but was not deleted. */
    const ApplyRequest *request = plan->context->request;
    ENTRIES_FOREACH (node, plan->theirs)
        if (request->applied.tip && install_deletes(plan->theirs, g_tree_node_key(node)) &&
            entries_cover(request->ignored, g_tree_node_key(node)))
            entries_set(plan->ours, g_tree_node_key(node), &(Entry){0});
    return true;
}

static bool hold_back(Plan *plan, GError **error)
{
    const ApplyRequest *request = plan->context->request;
    ApplyOutcome *outcome = plan->context->outcome;
    MergeSides sides = sides_with(plan, plan->theirs, MERGE_STRICT);
    held_back_clear(&outcome->held);
    g_tree_remove_all(plan->taken);
    entries_add_all(plan->taken, plan->theirs);
    if (request->force)
        return true;
    if (!held_back_find(plan->context->merger, &sides, request->applied_may_have_moved,
                        &outcome->held, error))
        return false;
    if (g_tree_nnodes(outcome->held.instead) == 0)
        return true;
    if (request->confirm(request->data, &outcome->held)) {
        held_back_clear(&outcome->held);
        return true;
    }
    ENTRIES_FOREACH (node, outcome->held.instead)
        if (entry_equal(g_tree_node_value(node), entries_get(plan->base, g_tree_node_key(node))))
            g_tree_remove(plan->taken, g_tree_node_key(node));
        else
            entries_set(plan->taken, g_tree_node_key(node), g_tree_node_value(node));
    return true;
}

/* Moves each conflict that markers can show into `edits`. */
static bool mark_conflicts(const Plan *plan, Entries *conflicts, Entries *edits, GError **error)
{
    Entries *marked = plan->context->outcome->marked;
    g_tree_remove_all(marked);
    ENTRIES_FOREACH (node, conflicts) {
        const char *path = g_tree_node_key(node);
        MergeFile file = {entries_get(plan->base, path), entries_get(plan->ours, path),
                          entries_get(plan->taken, path), MERGE_MARKERS};
        Entry result;
        bool merged;
        if (!merger_merge_file(plan->context->merger, &file, &result, &merged, error))
            return false;
        if (merged)
            entries_set(marked, path, &result);
    }
    ENTRIES_FOREACH (node, marked)
        g_tree_remove(conflicts, g_tree_node_key(node));
    entries_add_all(edits, marked);
    return true;
}

static Entries *merge(const Plan *plan, Entries *conflicts, GError **error)
{
    const ApplyContext *context = plan->context;
    MergeSides sides = sides_with(plan, plan->taken, MERGE_STRICT);
    g_autoptr(Entries) edits = merger_merge(context->merger, &sides, conflicts, error);
    if (!edits)
        return NULL;
    /* These were applied before, so a conflict is the user's edit of the result. */
    ENTRIES_FOREACH (node, plan->taken)
        if (!g_tree_lookup(plan->wanted, g_tree_node_key(node)))
            g_tree_remove(conflicts, g_tree_node_key(node));
    return (!context->request->markers || mark_conflicts(plan, conflicts, edits, error)) &&
                   obstacles_find(context->install->root_fd, edits, conflicts, error)
               ? g_steal_pointer(&edits)
               : NULL;
}

static void fail_for_conflicts(const Plan *plan, Entries *conflicts, GError **error)
{
    const char *command = plan->context->request->command;
    g_autofree char *names = merger_name_paths(conflicts);
    const char *absent = "";
    ENTRIES_FOREACH (node, conflicts)
        if (entries_get(plan->base, g_tree_node_key(node))->mode &&
            !entries_get(plan->ours, g_tree_node_key(node))->mode)
            absent =
                "if the run edited a file that it pulled, or one outside your sparse checkout, "
                "get that file into your work tree first\n";
    error_set_as(ERROR_CONFLICT, error,
                 "the change conflicts with your files: %s\n%s"
                 "nothing was changed; choose one of these:\n"
                 "  %s --markers       to resolve the conflicts in your files\n"
                 "  %s --branch NAME   to put the change on a new branch\n"
                 "  %s -- PATH...      to take only some files",
                 names, absent, command, command, command);
}

/* Each round with conflicts leaves those paths out. That can put another path in conflict, or take
 * away the new name of a file that the run moved, so all is decided again. */
static Entries *settle(Plan *plan, GError **error)
{
    for (;;) {
        g_autoptr(Entries) conflicts = entries_new();
        g_autoptr(Entries) edits = hold_back(plan, error) ? merge(plan, conflicts, error) : NULL;
        if (!edits || g_tree_nnodes(conflicts) == 0)
            return g_steal_pointer(&edits);
        if (!plan->context->request->markers && !plan->context->request->unasked) {
            fail_for_conflicts(plan, conflicts, error);
            return NULL;
        }
        entries_add_all(plan->context->outcome->unmarkable, conflicts);
        ENTRIES_FOREACH (node, conflicts)
            g_tree_remove(plan->theirs, g_tree_node_key(node));
    }
}

static bool note_progress(const Plan *plan, GError **error)
{
    const char *pack_path = plan->context->request->part_pack_path;
    ApplyOutcome *outcome = plan->context->outcome;
    /* A tip is stored under its id, which does not say which commit it was measured from. */
    const Merger *merger = plan->context->merger;
    bool is_whole =
        !plan->context->request->is_remembered || g_str_equal(merger->from, merger->base);
    outcome->waiting = held_back_count(&outcome->held, HELD_OVERWRITE);
    ENTRIES_FOREACH (node, plan->wanted) {
        const Entry *taken = g_tree_lookup(plan->taken, g_tree_node_key(node));
        is_whole &= taken && entry_equal(taken, g_tree_node_value(node));
        outcome->waiting += !g_tree_lookup(plan->theirs, g_tree_node_key(node));
    }
    return is_whole || !pack_path ||
           (outcome->part_tip = applied_save(merger, plan->start, plan->taken, pack_path, error));
}

Entries *apply_plan(const ApplyContext *context, GError **error)
{
    g_auto(Plan) plan = {.context = context,
                         .start = applied_start(context->merger, &context->request->applied, error),
                         .wanted = entries_new(),
                         .base = entries_new(),
                         .theirs = entries_new(),
                         .taken = entries_new()};
    if (!plan.start || !select_paths(&plan, error) || !check_paths(&plan, error) ||
        !read_ours(&plan, error))
        return NULL;
    g_autoptr(Entries) edits = settle(&plan, error);
    if (edits)
        entries_add_all(context->outcome->wanted, plan.theirs);
    return edits && note_progress(&plan, error) ? g_steal_pointer(&edits) : NULL;
}
