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
} LinkWalk;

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

/* Steps to `name`; or, if there is none and names are folded, to an entry whose name folds to the
 * same. A name that the tree lacks counts as a directory, since a build may make one. */
static bool step(LinkWalk *walk, const char *name, Node *node, GError **error)
{
    Node dir;
    if (!repo_lookup(walk->repo, walk->root, walk->at->str, &dir, error))
        return false;
    const GitTree *tree = repo_tree(walk->repo, &dir, error);
    if (!tree)
        return false;
    *node = *git_tree_find(tree, name);
    g_autofree char *folded = path_fold_name(name);
    for (size_t i = 0; walk->folds && node->mode == MODE_NONE && i < tree->count; i++) {
        g_autofree char *twin = path_fold_name(tree->entries[i].name);
        if (g_str_equal(folded, twin)) {
            *node = tree->entries[i].node;
            name = tree->entries[i].name;
        }
    }
    go_down(walk->at, name);
    return true;
}

/* What is wrong with a target, wherever its link stands. */
static const char *check_target(LinkWalk *walk, const char *target)
{
    if (++walk->hops > HOPS_MAX)
        return "through too many other links to follow";
    if (*target == '/' || *target == '\\' || (g_ascii_isalpha(*target) && target[1] == ':'))
        return "to an absolute path";
    g_auto(GStrv) names = g_strsplit_set(target, "/\\", -1);
    for (char **name = names; *name; name++) {
        if (path_name_is_git(*name))
            return "into .git";
        walk->climbed |= g_str_equal(*name, "..");
    }
    /* A backslash separates on Windows only, so the two would climb from different depths. */
    walk->met_backslash |= strchr(target, '\\') != NULL;
    return walk->climbed && walk->met_backslash ? "to different places on Linux and Windows" : NULL;
}

/* `trail->at` is the path of `link`, and becomes that of its target. */
static bool follow(LinkWalk *walk, const Node *link, GError **error)
{
    walk->looped = g_ptr_array_find_with_equal_func(walk->active, walk->at->str, g_str_equal, NULL);
    if (walk->looped)
        return true;
    g_autoptr(GString) target =
        repo_read(walk->repo, &link->oid, "blob", GATE_PATH_BYTES_MAX, error);
    if (!target)
        return false;
    walk->fault = check_target(walk, target->str);

    g_ptr_array_add(walk->active, g_strdup(walk->at->str));
    go_up(walk->at);
    g_auto(GStrv) names = g_strsplit(target->str, "/", -1);
    for (char **name = names; *name && !walk->fault && !walk->looped; name++) {
        Node node;
        if (g_str_equal(*name, "..") && walk->at->len == 0)
            walk->fault = "outside the workspace";
        else if (g_str_equal(*name, ".."))
            go_up(walk->at);

        else if (**name && !g_str_equal(*name, ".") &&
                 (!step(walk, *name, &node, error) ||
                  (node.mode == MODE_LINK && !follow(walk, &node, error))))
            return false;
    }
    g_ptr_array_remove_index(walk->active, walk->active->len - 1);
    return true;
}

/* Sets *fault to where the link leads, or to NULL if it is harmless. The link is followed twice: as
 * on a file system that compares names exactly, and as on one that folds case and Unicode. Either
 * can be the one on which it escapes. */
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
        LinkWalk walk = {repo, root, at, active, folds};
        if (!follow(&walk, &link, error))
            return false;
        if (walk.fault) {
            *fault = walk.fault;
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
