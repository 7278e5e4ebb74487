/* A file is at risk if the user had not committed it when the run began. It has three versions: in
 * the user's HEAD, in the base (the user's version), and as the run left it. Merging the user's and
 * the run's version over HEAD's tells what the run did:
 *
 *   the result is the run's version   it kept the user's edits
 *   another result, with no conflict  it dropped them, as `git checkout .` does; the result has
 *                                     the edits of both, and is what gets applied
 *   a conflict                        it changed the user's own lines. That is ordinary work,
 *                                     unless most of them are gone or it dropped others too */
#include "change/work_tree/held_back.h"

#include "change/commits/lines.h"

#include <errno.h>
#include <sys/stat.h>

#define HARMLESS HELD_KINDS

typedef struct {
    const Merger *merger;
    const MergeSides *sides;
    Entries *in_head; /* these two list the paths that the user had not committed */
    Entries *uncommitted;
    HeldBack *held;
} Search;

typedef struct {
    HeldKind kind;
    Entry merged; /* for HELD_REVERT */
} Assessment;

typedef struct {
    Span head;
    Span user_version;
    Span run;
} Texts;

static bool differ_only_in_spacing(Span a, Span b)
{
    for (size_t i = 0, k = 0;; i++, k++) {
        while (i < a.len && g_ascii_isspace(a.data[i]))
            i++;
        while (k < b.len && g_ascii_isspace(b.data[k]))
            k++;
        if (i == a.len || k == b.len || a.data[i] != b.data[k])
            return i == a.len && k == b.len;
    }
}

/* Lines that the run only moved look dropped to a merge, which would then have them twice. */
static bool keeps_every_line(Texts texts)
{
    size_t by_user = lines_distance(texts.head, texts.user_version);
    return by_user > 0 && by_user + lines_distance(texts.user_version, texts.run) ==
                              lines_distance(texts.head, texts.run);
}

static bool assess_overlap(const Merger *merger, MergeFile file, Texts texts,
                           Assessment *assessment, GError **error)
{
    assessment->kind = HELD_OVERWRITE;
    Remains remains = lines_remaining(texts.head, texts.user_version, texts.run);
    if (remains.added_bytes > 0 && !remains_are_most(remains))
        return true;
    if (S_ISREG(file.base->mode)) {
        bool clean;
        file.style = MERGE_THEIRS;
        if (!merger_merge_file(merger, &file, &assessment->merged, &clean, error))
            return false;
        if (!clean)
            return true;
        g_autoptr(GString) merged = merger_read(merger, &assessment->merged, error);
        if (!merged)
            return false;
        if (!differ_only_in_spacing(span_of_string(merged), texts.run))
            return true;
    }
    assessment->kind = HARMLESS;
    return true;
}

static bool assess(const Search *search, const char *path, const Entry *run, Assessment *assessment,
                   GError **error)
{
    const Merger *merger = search->merger;
    const Entry *head = entries_get(search->in_head, path);
    const Entry *user_version = entries_get(search->uncommitted, path);
    bool has_content = user_version->mode && !g_str_equal(user_version->id, head->id);
    assessment->kind = !run->mode && has_content ? HELD_DELETION : HARMLESS;
    if (!run->mode)
        return true;

    MergeFile file = {head, user_version, run, MERGE_STRICT};
    bool clean;
    if (!merger_merge_file(merger, &file, &assessment->merged, &clean, error))
        return false;
    if (clean && entry_equal(&assessment->merged, run))
        return true;
    if (!has_content || g_str_equal(user_version->id, run->id)) {
        assessment->kind = clean ? HELD_REVERT : HARMLESS;
        return true;
    }
    assessment->kind = clean ? HELD_REVERT : HELD_OVERWRITE;
    if (!S_ISREG(user_version->mode) || !S_ISREG(run->mode) || entry_equal(run, head))
        return true;

    /* A file that is too large to read is treated as binary. */
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) in_head = merger_read(merger, head, &cause);
    g_autoptr(GString) in_user_version = in_head ? merger_read(merger, user_version, &cause) : NULL;
    g_autoptr(GString) in_run = in_user_version ? merger_read(merger, run, &cause) : NULL;
    if (!in_run)
        return cause->code == ERROR_TOO_LARGE || fail(error, "%s: %s", path, cause->message);
    Texts texts = {span_of_string(in_head), span_of_string(in_user_version),
                   span_of_string(in_run)};
    if (text_merge_is_binary(texts.user_version) || text_merge_is_binary(texts.run))
        return true;
    if (keeps_every_line(texts))
        assessment->kind = HARMLESS;
    return clean || assessment->kind == HARMLESS ||
           assess_overlap(merger, file, texts, assessment, error);
}

/* The paths that are in conflict in the user's index. */
static Entries *list_unmerged(const Git *user)
{
    return entries_of_paths(git_run(user,
                                    GIT_ARGS("-c", "core.fsmonitor=", "diff-index", "--cached",
                                             "-z", "--name-only", "--diff-filter=U", "HEAD", "--"),
                                    span_of(""), NULL, NULL))
               ?: entries_new();
}

/* Fills `uncommitted` with the user's files that the change touches, and that the user has not
 * committed since. A file that is in conflict is git's work, and the run may have been asked to
 * resolve it. */
static bool list_at_risk(Search *search, GError **error)
{
    const Merger *merger = search->merger;
    const char *head = merger_or_empty(merger, merger->head);
    g_autoptr(Entries) all = entries_new();
    if (g_strcmp0(merger->head, merger->base) != 0 &&
        !entries_diff(&merger->git, head, merger->base, search->in_head, all, error))
        return false;
    g_autoptr(Entries) committed = NULL;
    g_autoptr(Entries) unmerged = NULL;
    /* A synced run has the user's later commits as uncommitted edits, which any reset drops. */
    bool is_synced = merger->sync && merger->sync->time;
    ENTRIES_FOREACH (node, all) {
        const char *path = g_tree_node_key(node);
        const Entry *run = g_tree_lookup(search->sides->theirs, path);
        const Entry *ours = entries_get(search->sides->ours, path);
        if (!run || entry_equal(ours, run))
            continue;
        if (!committed) {
            /* This fails if the user has no commit, or no longer has the old one. */
            Git user = repository_git(merger->root);
            entries_diff(&user, head, "HEAD", NULL, committed = entries_new(), NULL);
            unmerged = list_unmerged(&user);
        }
        if (g_tree_lookup(unmerged, path))
            continue;
        const Entry *now = g_tree_lookup(committed, path);
        if (!now || is_synced ||
            !(entry_equal(now, g_tree_node_value(node)) || entry_equal(now, ours)))
            entries_set(search->uncommitted, path, g_tree_node_value(node));
    }
    return true;
}

static void hold(const Search *search, const char *path, HeldKind kind, const Entry *instead)
{
    entries_set(search->held->paths[kind], path, instead);
    entries_set(search->held->instead, path, instead);
}

static void release(const Search *search, const char *path)
{
    for (int kind = 0; kind < HELD_KINDS; kind++)
        g_tree_remove(search->held->paths[kind], path);
    g_tree_remove(search->held->instead, path);
}

static bool assess_in_place(const Search *search, const char *path, GError **error)
{
    const Entry *base = entries_get(search->sides->base, path);
    Assessment assessment, earlier = {HARMLESS};
    /* The change may start without the user's edit: the run stashed it, or an apply was forced. */
    if (!assess(search, path, entries_get(search->sides->theirs, path), &assessment, error) ||
        (assessment.kind != HARMLESS && !assess(search, path, base, &earlier, error)))
        return false;
    /* `from` may also merely look overwritten, where the edit was merged with others' commits. */
    bool is_first = g_str_equal(search->sides->base_commit, search->merger->from);
    bool lacks_user_edit =
        earlier.kind != HARMLESS && !(is_first && earlier.kind == HELD_OVERWRITE);
    if (assessment.kind != HARMLESS && !lacks_user_edit)
        hold(search, path, assessment.kind,
             assessment.kind == HELD_REVERT ? &assessment.merged : base);
    return true;
}

/* Whether the apply will write the run's file at `path`. */
static bool arrives(const Search *search, const char *path)
{
    return entries_get(search->sides->theirs, path)->mode &&
           !g_tree_lookup(search->held->instead, path);
}

/* Nothing is lost if the user's exact content arrives at another path. */
static void release_copied(const Search *search)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    ENTRIES_FOREACH (node, search->sides->theirs)
        if (arrives(search, g_tree_node_key(node)))
            g_hash_table_add(ids, ((Entry *)g_tree_node_value(node))->id);
    ENTRIES_FOREACH (node, search->uncommitted)
        if (!g_tree_lookup(search->held->paths[HELD_REVERT], g_tree_node_key(node)) &&
            g_hash_table_contains(ids, ((Entry *)g_tree_node_value(node))->id))
            release(search, g_tree_node_key(node));
}

static bool assess_renamed(const Search *search, GError **error)
{
    const MergeSides *sides = search->sides;
    g_autoptr(GString) list =
        merger_list_renames(search->merger, sides->base_commit, sides->their_commit, error);
    for (Span rest = list ? span_of_string(list) : span_of(""), status, from, to;
         span_take(&rest, '\0', &status) && span_take(&rest, '\0', &from) &&
         span_take(&rest, '\0', &to);) {
        Assessment assessment;
        if (!g_tree_lookup(search->held->paths[HELD_DELETION], from.data) ||
            !g_tree_lookup(search->uncommitted, from.data) || !arrives(search, to.data))
            continue;
        if (!assess(search, from.data, entries_get(sides->theirs, to.data), &assessment, error))
            return false;
        if (assessment.kind != HELD_OVERWRITE)
            release(search, from.data);
        if (assessment.kind == HELD_REVERT)
            hold(search, to.data, HELD_REVERT, &assessment.merged);
    }
    return list != NULL;
}

/* A file that stays may be where the run has a directory, or the other way round. */
static void hold_blocked(const Search *search)
{
    Entries *staying = search->held->paths[HELD_DELETION];
    ENTRIES_FOREACH (node, search->sides->theirs) {
        const char *path = g_tree_node_key(node);
        if (arrives(search, path) &&
            (entries_find_above(staying, path) || entries_find_below(staying, path)))
            hold(search, path, HELD_OVERWRITE, entries_get(search->sides->base, path));
    }
}

/* The difference between `from` and the start of this apply is what earlier ones brought. */
static bool list_applied(Search *search, GError **error)
{
    const MergeSides *sides = search->sides;
    g_autoptr(Entries) all = entries_new();
    if (!entries_diff(&search->merger->git, search->merger->from, sides->base_commit,
                      search->in_head, all, error))
        return false;
    ENTRIES_FOREACH (node, all) {
        const char *path = g_tree_node_key(node);
        const Entry *run = g_tree_lookup(sides->theirs, path);
        if (run && !entry_equal(entries_get(sides->ours, path), run) &&
            !g_tree_lookup(search->held->instead, path))
            entries_set(search->uncommitted, path, g_tree_node_value(node));
    }
    return true;
}

static bool guard(Search search, bool (*list)(Search *search, GError **error), GError **error)
{
    g_autoptr(Entries) in_head = search.in_head = entries_new();
    g_autoptr(Entries) uncommitted = search.uncommitted = entries_new();
    if (!list(&search, error))
        return false;
    ENTRIES_FOREACH (node, uncommitted)
        if (!assess_in_place(&search, g_tree_node_key(node), error))
            return false;
    release_copied(&search);
    if (held_back_count(search.held, HELD_DELETION) > 0 && !assess_renamed(&search, error))
        return false;
    hold_blocked(&search);
    return true;
}

bool held_back_find(const Merger *merger, const MergeSides *sides, bool guards_applied,
                    HeldBack *held, GError **error)
{
    for (int kind = 0; kind < HELD_KINDS; kind++)
        held->paths[kind] = entries_new();
    held->instead = entries_new();
    Search search = {merger, sides, .held = held};
    return guard(search, list_at_risk, error) &&
           (!guards_applied || g_str_equal(sides->base_commit, merger->from) ||
            guard(search, list_applied, error));
}

void held_back_clear(HeldBack *held)
{
    for (int kind = 0; kind < HELD_KINDS; kind++)
        g_clear_pointer(&held->paths[kind], g_tree_unref);
    g_clear_pointer(&held->instead, g_tree_unref);
}

int held_back_count(const HeldBack *held, HeldKind kind)
{
    return held->paths[kind] ? g_tree_nnodes(held->paths[kind]) : 0;
}

char *held_back_describe(const HeldBack *held)
{
    static const char *const words[] = {[HELD_DELETION] = "the deletion of",
                                        [HELD_REVERT] = "the revert of your edits to",
                                        [HELD_OVERWRITE] = "the run's version of"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (HeldKind kind = 0; kind < HELD_KINDS; kind++) {
        if (held_back_count(held, kind) == 0)
            continue;
        g_autofree char *names = merger_name_paths(held->paths[kind]);
        g_string_append_printf(text, "%s  %s %s", text->len ? "\n" : "", words[kind], names);
    }
    return text->len ? g_strdup(text->str) : NULL;
}
