/* A file is at risk if the user had not committed it when the run began. It has three versions: in
 * the user's HEAD, in the base (the user's draft), and as the run left it. Merging the draft and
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
    Entries *drafts;
    HeldBack *held;
} Search;

typedef struct {
    HeldKind kind;
    Entry merged; /* for HELD_REVERT */
} Verdict;

typedef struct {
    Span head;
    Span draft;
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
    size_t by_user = lines_distance(texts.head, texts.draft);
    return by_user > 0 && by_user + lines_distance(texts.draft, texts.run) ==
                              lines_distance(texts.head, texts.run);
}

static bool judge_overlap(const Merger *merger, MergeFile file, Texts texts, Verdict *verdict,
                          GError **error)
{
    verdict->kind = HELD_OVERWRITE;
    Remains remains = lines_remaining(texts.head, texts.draft, texts.run);
    if (remains.added_bytes > 0 && !remains_are_most(remains))
        return true;
    if (S_ISREG(file.base->mode)) {
        bool clean;
        file.style = MERGE_THEIRS;
        if (!merger_merge_file(merger, &file, &verdict->merged, &clean, error))
            return false;
        if (!clean)
            return true;
        g_autoptr(GString) merged = merger_read(merger, &verdict->merged, error);
        if (!merged)
            return false;
        if (!differ_only_in_spacing(span_of_string(merged), texts.run))
            return true;
    }
    verdict->kind = HARMLESS;
    return true;
}

static bool judge(const Search *search, const char *path, const Entry *run, Verdict *verdict,
                  GError **error)
{
    const Merger *merger = search->merger;
    const Entry *head = entries_get(search->in_head, path);
    const Entry *draft = entries_get(search->drafts, path);
    bool has_content = draft->mode && !g_str_equal(draft->id, head->id);
    verdict->kind = !run->mode && has_content ? HELD_DELETION : HARMLESS;
    if (!run->mode)
        return true;

    MergeFile file = {head, draft, run, MERGE_STRICT};
    bool clean;
    if (!merger_merge_file(merger, &file, &verdict->merged, &clean, error))
        return false;
    if (clean && entry_equal(&verdict->merged, run))
        return true;
    if (!has_content || g_str_equal(draft->id, run->id)) {
        verdict->kind = clean ? HELD_REVERT : HARMLESS;
        return true;
    }
    verdict->kind = clean ? HELD_REVERT : HELD_OVERWRITE;
    if (!S_ISREG(draft->mode) || !S_ISREG(run->mode) || entry_equal(run, head))
        return true;

    /* A file that is too large to read is treated as binary. */
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) in_head = merger_read(merger, head, &cause);
    g_autoptr(GString) in_draft = in_head ? merger_read(merger, draft, &cause) : NULL;
    g_autoptr(GString) in_run = in_draft ? merger_read(merger, run, &cause) : NULL;
    if (!in_run)
        return cause->code == ERROR_TOO_LARGE || fail(error, "%s: %s", path, cause->message);
    Texts texts = {span_of_string(in_head), span_of_string(in_draft), span_of_string(in_run)};
    if (text_merge_is_binary(texts.draft) || text_merge_is_binary(texts.run))
        return true;
    if (keeps_every_line(texts))
        verdict->kind = HARMLESS;
    return clean || verdict->kind == HARMLESS || judge_overlap(merger, file, texts, verdict, error);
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

/* Leaves in `drafts` what the change touches, and the user has not committed since. A file that is
 * in conflict is git's work, and the run may have been asked to resolve it. */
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
        if (!now || !(entry_equal(now, g_tree_node_value(node)) || entry_equal(now, ours)))
            entries_set(search->drafts, path, g_tree_node_value(node));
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

static bool judge_in_place(const Search *search, const char *path, GError **error)
{
    const Entry *base = entries_get(search->sides->base, path);
    Verdict verdict, earlier = {HARMLESS};
    /* The change may start without the draft: the run put it aside, or an apply was forced. */
    if (!judge(search, path, entries_get(search->sides->theirs, path), &verdict, error) ||
        (verdict.kind != HARMLESS && !judge(search, path, base, &earlier, error)))
        return false;
    /* `from` may also merely look overwritten, where the draft was merged with others' commits. */
    bool is_first = g_str_equal(search->sides->base_commit, search->merger->from);
    bool lacks_draft = earlier.kind != HARMLESS && !(is_first && earlier.kind == HELD_OVERWRITE);
    if (verdict.kind != HARMLESS && !lacks_draft)
        hold(search, path, verdict.kind, verdict.kind == HELD_REVERT ? &verdict.merged : base);
    return true;
}

static bool arrives(const Search *search, const char *path)
{
    return entries_get(search->sides->theirs, path)->mode &&
           !g_tree_lookup(search->held->instead, path);
}

static void release_copied(const Search *search)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    ENTRIES_FOREACH (node, search->sides->theirs)
        if (arrives(search, g_tree_node_key(node)))
            g_hash_table_add(ids, ((Entry *)g_tree_node_value(node))->id);
    ENTRIES_FOREACH (node, search->drafts)
        if (!g_tree_lookup(search->held->paths[HELD_REVERT], g_tree_node_key(node)) &&
            g_hash_table_contains(ids, ((Entry *)g_tree_node_value(node))->id))
            release(search, g_tree_node_key(node));
}

static bool judge_renamed(const Search *search, GError **error)
{
    const MergeSides *sides = search->sides;
    g_autoptr(GString) list =
        merger_list_renames(search->merger, sides->base_commit, sides->their_commit, error);
    for (Span rest = list ? span_of_string(list) : span_of(""), status, from, to;
         span_take(&rest, '\0', &status) && span_take(&rest, '\0', &from) &&
         span_take(&rest, '\0', &to);) {
        Verdict verdict;
        if (!g_tree_lookup(search->held->paths[HELD_DELETION], from.data) ||
            !g_tree_lookup(search->drafts, from.data) || !arrives(search, to.data))
            continue;
        if (!judge(search, from.data, entries_get(sides->theirs, to.data), &verdict, error))
            return false;
        if (verdict.kind != HELD_OVERWRITE)
            release(search, from.data);
        if (verdict.kind == HELD_REVERT)
            hold(search, to.data, HELD_REVERT, &verdict.merged);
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
            entries_set(search->drafts, path, g_tree_node_value(node));
    }
    return true;
}

static bool guard(Search search, bool (*list)(Search *search, GError **error), GError **error)
{
    g_autoptr(Entries) in_head = search.in_head = entries_new();
    g_autoptr(Entries) drafts = search.drafts = entries_new();
    if (!list(&search, error))
        return false;
    ENTRIES_FOREACH (node, drafts)
        if (!judge_in_place(&search, g_tree_node_key(node), error))
            return false;
    release_copied(&search);
    if (held_back_count(search.held, HELD_DELETION) > 0 && !judge_renamed(&search, error))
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
