#include "gate/links.h"

#include "gate/bounds.h"

enum {
    HOPS_MAX = 64 /* more than any kernel follows */
};

static const char to_secret_file[] = "to a file for secrets";

typedef struct {
    Repo *repo;
    const Node *root;
    GString *at;       /* where it has got to, with no link in it */
    GPtrArray *active; /* the paths of the links being followed */
    bool folds;        /* on a filesystem that takes several names for one */
    unsigned hops;
    bool looped;
    bool climbed;
    bool met_backslash;
    const char *fault;
} Trail;

static void go_down(GString *path, const char *name)
{
    if (path->len > 0)
        g_string_append_c(path, '/');
    g_string_append(path, name);
}

static void go_up(GString *path)
{
    const char *slash = strrchr(path->str, '/');
    g_string_truncate(path, slash ? (size_t)(slash - path->str) : 0);
}

/* Steps to `name`, or else, if the trail folds, to an entry that passes for it. A name that the
 * tree lacks counts as a directory, since a build may make one. */
static bool step(Trail *trail, const char *name, Node *node, GError **error)
{
    Node dir;
    if (!repo_lookup(trail->repo, trail->root, trail->at->str, &dir, error))
        return false;
    const GitTree *tree = repo_tree(trail->repo, &dir, error);
    if (!tree)
        return false;
    *node = *git_tree_find(tree, name);
    g_autofree char *folded = path_fold_name(name);
    for (size_t i = 0; trail->folds && node->mode == MODE_NONE && i < tree->count; i++) {
        g_autofree char *twin = path_fold_name(tree->entries[i].name);
        if (g_str_equal(folded, twin)) {
            *node = tree->entries[i].node;
            name = tree->entries[i].name;
        }
    }
    go_down(trail->at, name);
    return true;
}

/* What is wrong with a target, wherever its link stands. */
static const char *check_target(Trail *trail, const char *target)
{
    if (++trail->hops > HOPS_MAX)
        return "through too many other links to follow";
    if (*target == '/' || *target == '\\' || (g_ascii_isalpha(*target) && target[1] == ':'))
        return "to an absolute path";
    g_auto(GStrv) names = g_strsplit_set(target, "/\\", -1);
    for (char **name = names; *name; name++) {
        if (path_name_is_git(*name))
            return "into .git";
        trail->climbed |= g_str_equal(*name, "..");
    }
    /* A backslash separates on Windows only, so the two would climb from different depths. */
    trail->met_backslash |= strchr(target, '\\') != NULL;
    return trail->climbed && trail->met_backslash ? "to different places on Linux and Windows"
                                                  : NULL;
}

/* `trail->at` is the path of `link`, and becomes that of its target. */
static bool follow(Trail *trail, const Node *link, GError **error)
{
    trail->looped =
        g_ptr_array_find_with_equal_func(trail->active, trail->at->str, g_str_equal, NULL);
    if (trail->looped)
        return true;
    g_autoptr(GString) target =
        repo_read(trail->repo, &link->oid, "blob", GATE_PATH_BYTES_MAX, error);
    if (!target)
        return false;
    trail->fault = check_target(trail, target->str);

    g_ptr_array_add(trail->active, g_strdup(trail->at->str));
    go_up(trail->at);
    g_auto(GStrv) names = g_strsplit(target->str, "/", -1);
    for (char **name = names; *name && !trail->fault && !trail->looped; name++) {
        Node node;
        if (g_str_equal(*name, "..") && trail->at->len == 0)
            trail->fault = "outside the workspace";
        else if (g_str_equal(*name, ".."))
            go_up(trail->at);

        else if (**name && !g_str_equal(*name, ".") &&
                 (!step(trail, *name, &node, error) ||
                  (node.mode == MODE_LINK && !follow(trail, &node, error))))
            return false;
    }
    g_ptr_array_remove_index(trail->active, trail->active->len - 1);
    return true;
}

/* *fault says where the link leads, or is NULL if it does no harm. A twin of a name can take a
 * trail deeper as well as higher, so it is followed on both kinds of filesystem. */
static bool find_fault(Repo *repo, const PathRules *rules, const Node *root, const char *path,
                       const char **fault, GError **error)
{
    Node link;
    if (!repo_lookup(repo, root, path, &link, error))
        return false;
    *fault = NULL;
    for (int folds = 0; folds < 2; folds++) {
        g_autoptr(GString) at = g_string_new(path);
        g_autoptr(GPtrArray) active = g_ptr_array_new_with_free_func(g_free);
        Trail trail = {repo, root, at, active, folds};
        if (!follow(&trail, &link, error))
            return false;
        if (trail.fault) {
            *fault = trail.fault;
            break;
        }
        if (path_judge(rules, at->str, false).class == PATH_SECRET_FILE)
            *fault = to_secret_file;
    }
    return true;
}

bool links_check(Repo *repo, const PathRules *rules, const Node *root, Place place, Report *report,
                 GError **error)
{
    const char *fault = NULL;
    if (!find_fault(repo, rules, root, place.path, &fault, error))
        return false;
    if (fault)
        report_add(report, CODE_PROTECTED_PATH, place, "a symbolic link that leads %s", fault);
    if (fault && fault != to_secret_file)
        report_forbid_force(report);
    return true;
}

typedef struct {
    Repo *repo;
    const PathRules *rules;
    const Node *from;
    const Node *to;
    Report *report;
    GString *path;
} Sweep;

static bool compare_link(Sweep *sweep, GError **error)
{
    const char *path = sweep->path->str;
    const char *now = NULL;
    const char *before = NULL;
    if (!find_fault(sweep->repo, sweep->rules, sweep->to, path, &now, error) ||
        (now && !find_fault(sweep->repo, sweep->rules, sweep->from, path, &before, error)))
        return false;
    bool is_worse = now && (!before || (before == to_secret_file && now != to_secret_file));
    if (!is_worse)
        return true;
    report_add(sweep->report, CODE_PROTECTED_PATH, (Place){path},
               "a change to another link makes this one lead %s", now);
    if (now != to_secret_file)
        report_forbid_force(sweep->report);
    return true;
}

static bool sweep_tree(Sweep *sweep, const Node *old, const Node *new, GError **error)
{
    const GitTree *before = repo_tree(sweep->repo, old, error);
    const GitTree *after = before ? repo_tree(sweep->repo, new, error) : NULL;
    for (size_t i = 0; after && i < after->count; i++) {
        const Node *is = &after->entries[i].node;
        if (is->mode != MODE_TREE && is->mode != MODE_LINK)
            continue;
        const Node *was = git_tree_find(before, after->entries[i].name);
        go_down(sweep->path, after->entries[i].name);
        if (is->mode == MODE_LINK && node_equal(was, is) && !compare_link(sweep, error))
            return false;
        if (is->mode == MODE_TREE && was->mode == MODE_TREE && !sweep_tree(sweep, was, is, error))
            return false;
        go_up(sweep->path);
    }
    return after != NULL;
}

bool links_check_unchanged(Repo *repo, const PathRules *rules, const Node *from, const Node *to,
                           Report *report, GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    return sweep_tree(&(Sweep){repo, rules, from, to, report, path}, from, to, error);
}
