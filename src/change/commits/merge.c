#include "change/commits/merge.h"

#include "base/fd.h"
#include "base/text.h"
#include "workspace/git/bare.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    PATHS_NAMED_MAX = 10
};

static bool take_record(Merger *merger, const ChangeSet *changes, const char **view, GError **error)
{
    merger->root = changes->repository->path;
    merger->head = changes->repository->head;
    merger->base = changes->repository->base;
    merger->from = changes->from ?: merger->base;
    merger->tip = changes->tip;
    merger->sync = changes->sync;
    *view = changes->repository->store;
    if (!merger->root || !*view || !merger->base || !git_is_object_id(span_of(merger->base)) ||
        !git_is_object_id(span_of(merger->from)) || !git_is_object_id(span_of(merger->tip ?: "")) ||
        (merger->head && !git_is_object_id(span_of(merger->head))))
        return fail(error, "the run's record is damaged: it lacks the commits or the repository of "
                           "the run's change");
    if (access(*view, F_OK) < 0)
        return fail_errno(error, "cannot find the commit that the run started from, in %s", *view);
    merger->view = *view;
    merger->sha256 = strlen(merger->base) == ID_TEXT_SIZE - 1;
    return true;
}

bool merger_add_pack(const Merger *merger, const char *path, GError **error)
{
    AUTO_CLOSE int pack_fd = open(path, O_RDONLY | O_CLOEXEC);
    return (pack_fd >= 0 || fail_errno(error, "cannot open %s", path)) &&
           git_run_fds(&merger->git, GIT_ARGS("index-pack", "--stdin"), pack_fd, -1, NULL, error);
}

bool merger_write_pack(const Merger *merger, const char *revisions, int out_fd, GError **error)
{
    AUTO_CLOSE int in_fd = fd_from_bytes(span_of(revisions), error);
    return in_fd >= 0 &&
           git_run_fds(&merger->git, GIT_ARGS("pack-objects", "--revs", "--stdout", "-q"), in_fd,
                       out_fd, NULL, error);
}

bool merger_send_objects(const Merger *merger, const Git *user, const char *revisions,
                         GError **error)
{
    AUTO_CLOSE int pack_fd = fd_from_bytes(span_of(""), error);
    if (pack_fd < 0 || !merger_write_pack(merger, revisions, pack_fd, error))
        return false;
    lseek(pack_fd, 0, SEEK_SET);
    return git_run_fds(user, GIT_ARGS("index-pack", "--stdin"), pack_fd, -1, NULL, error);
}

char *merger_commit_private(const Merger *merger, const char *parent, const char *files,
                            Entries *edits, const char *message, GError **error)
{
    g_autofree char *name = g_strconcat(files, "^{tree}", NULL);
    g_autofree char *tree = git_line(&merger->git, GIT_ARGS("rev-parse", name), error);
    NewCommit commit = {.parents = GIT_ARGS(parent),
                        .tree = tree,
                        .edits = edits,
                        .author = PRIVATE_COMMIT_IDENTITY,
                        .committer = PRIVATE_COMMIT_IDENTITY,
                        .message = span_of(message)};
    return tree ? entries_commit(&merger->git, &commit, error) : NULL;
}

const char *merger_or_empty(const Merger *merger, const char *commit)
{
    return commit ?: entries_empty_tree(merger->sha256);
}

Merger *merger_open(const ChangeSet *changes, GError **error)
{
    g_autoptr(Merger) merger = g_new0(Merger, 1);
    merger->scratch_dir = changes->scratch_dir;
    merger->git_dir = g_build_filename(changes->scratch_dir, "changes.git", NULL);
    merger->git = (Git){.cwd = changes->scratch_dir, .git_dir = merger->git_dir};
    const char *view;
    g_autofree char *shallow = NULL;
    if (!take_record(merger, changes, &view, error) || !bare_read(view, "shallow", &shallow, error))
        return NULL;
    BareSpec spec = {.sha256 = merger->sha256,
                     .config = "[core]\n\tbare = true\n\tfsync = none\n",
                     .borrow = GIT_ARGS(view, changes->more_objects),
                     .shallow = shallow};
    return bare_create(BARE_DIR(merger->git_dir), &spec, error) &&
                   (!changes->pack_path || merger_add_pack(merger, changes->pack_path, error))
               ? g_steal_pointer(&merger)
               : NULL;
}

void merger_free(Merger *merger)
{
    g_free(merger->git_dir);
    g_free(merger);
}

Repository *merger_open_repository(const Merger *merger, GError **error)
{
    g_autoptr(Repository) repository = repository_open(merger->root, error);
    if (!repository || g_str_equal(repository->root, merger->root))
        return g_steal_pointer(&repository);
    error_set(error,
              "the run's repository was at %s, which is no longer the top of a git work tree",
              merger->root);
    return NULL;
}

char *merger_run_head(const Merger *merger, GError **error)
{
    g_autofree char *line =
        git_line(&merger->git, GIT_ARGS("log", "-1", "--format=%P%n%s", merger->tip, "--"), error);
    Span subject = span_of(line ?: ""), parents;
    if (!line)
        return NULL;
    return span_take(&subject, '\n', &parents) && git_is_object_id(parents) &&
                   span_starts_with(subject, CHANGE_SET_LEFTOVER_MESSAGE)
               ? span_dup(parents)
               : g_strdup(merger->tip);
}

GString *merger_read(const Merger *merger, const Entry *entry, GError **error)
{
    return S_ISREG(entry->mode) || S_ISLNK(entry->mode)
               ? git_run(&merger->git, GIT_ARGS("cat-file", "blob", entry->id), span_of(""), NULL,
                         error)
               : g_string_new(NULL);
}

static bool unpack_blob(const Merger *merger, const Entry *entry, const char *name, GError **error)
{
    AUTO_CLOSE int fd = bare_open(BARE_DIR(merger->scratch_dir), name, error);
    return fd >= 0 &&
           (!entry->mode || git_run_fds(&merger->git, GIT_ARGS("cat-file", "blob", entry->id), -1,
                                        fd, NULL, error));
}

/* Leaves result->id empty on a conflict. */
static bool merge_text(const Merger *merger, const MergeFile *file, Entry *result, GError **error)
{
    bool merged;
    if (!unpack_blob(merger, file->base, "base", error) ||
        !unpack_blob(merger, file->ours, "ours", error) ||
        !unpack_blob(merger, file->theirs, "theirs", error) ||
        !text_merge(&merger->git, file->style, &merged, error))
        return false;
    if (!merged)
        return true;
    g_autofree char *id =
        git_line(&merger->git, GIT_ARGS("hash-object", "-w", "--no-filters", "ours"), error);
    if (id)
        g_strlcpy(result->id, id, sizeof result->id);
    return id != NULL;
}

bool merger_merge_file(const Merger *merger, const MergeFile *file, Entry *result, bool *clean,
                       GError **error)
{
    const Entry *base = file->base, *ours = file->ours, *theirs = file->theirs;
    *result = entry_equal(theirs, base) ? *ours : *theirs;
    *clean = entry_equal(ours, base) || entry_equal(ours, result);
    bool has_base = S_ISREG(base->mode) || (!base->mode && file->style == MERGE_MARKERS);
    if (*clean || !has_base || !S_ISREG(ours->mode) || !S_ISREG(theirs->mode))
        return true;

    *result = (Entry){.mode = theirs->mode == base->mode ? ours->mode : theirs->mode};
    if (g_str_equal(ours->id, base->id))
        memcpy(result->id, theirs->id, sizeof result->id);
    else if (g_str_equal(theirs->id, base->id) || g_str_equal(theirs->id, ours->id))
        memcpy(result->id, ours->id, sizeof result->id);
    else if (!merge_text(merger, file, result, error))
        return false;
    *clean = result->id[0] != '\0';
    return true;
}

/* `from` and `to` are one file, which their side renamed and ours has under either name. */
static bool merge_renamed(const Merger *merger, const MergeSides *sides, const char *from,
                          const char *to, Entries *edits, Entries *conflicts, GError **error)
{
    const Entry *at_from = entries_get(sides->ours, from), *at_to = entries_get(sides->ours, to);
    if (!(g_tree_lookup(conflicts, from) || g_tree_lookup(conflicts, to)) ||
        (at_from->mode != 0) == (at_to->mode != 0))
        return true;
    Entry result;
    bool clean;
    MergeFile file = {entries_get(sides->base, from), at_from->mode ? at_from : at_to,
                      entries_get(sides->theirs, to), sides->style};
    if (!merger_merge_file(merger, &file, &result, &clean, error))
        return false;
    if (!clean)
        return true;
    g_tree_remove(conflicts, from);
    g_tree_remove(conflicts, to);
    if (at_from->mode)
        entries_set(edits, from, &(Entry){0});
    if (!entry_equal(&result, at_to))
        entries_set(edits, to, &result);
    return true;
}

GString *merger_list_renames(const Merger *merger, const char *from, const char *to, GError **error)
{
    return git_run(
        &merger->git,
        GIT_ARGS("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", from, to, "--"),
        span_of(""), NULL, error);
}

static bool follow_renames(const Merger *merger, const MergeSides *sides, Entries *edits,
                           Entries *conflicts, GError **error)
{
    g_autoptr(GString) list =
        merger_list_renames(merger, sides->base_commit, sides->their_commit, error);
    if (!list)
        return false;
    Span rest = span_of_string(list), status, from, to;
    while (span_take(&rest, '\0', &status) && span_take(&rest, '\0', &from) &&
           span_take(&rest, '\0', &to))
        if (!merge_renamed(merger, sides, from.data, to.data, edits, conflicts, error))
            return false;
    return true;
}

Entries *merger_merge(const Merger *merger, const MergeSides *sides, Entries *conflicts,
                      GError **error)
{
    g_autoptr(Entries) edits = entries_new();
    ENTRIES_FOREACH (node, sides->theirs) {
        const char *path = g_tree_node_key(node);
        const Entry *ours = entries_get(sides->ours, path);
        Entry result;
        bool clean;
        MergeFile file = {entries_get(sides->base, path), ours, g_tree_node_value(node),
                          sides->style};
        if (!merger_merge_file(merger, &file, &result, &clean, error))
            return NULL;
        if (!clean || !entry_equal(&result, ours))
            entries_set(clean ? edits : conflicts, path, &result);
    }
    if (g_tree_nnodes(conflicts) > 0 && !follow_renames(merger, sides, edits, conflicts, error))
        return NULL;
    return g_steal_pointer(&edits);
}

Entries *merger_merge_commits(const Merger *merger, const char *base, const char *ours,
                              const char *theirs, MergeStyle style, Entries *conflicts,
                              GError **error)
{
    g_autoptr(Entries) in_base = entries_new();
    g_autoptr(Entries) in_ours = entries_new();
    g_autoptr(Entries) in_theirs = entries_new();
    if (!entries_diff(&merger->git, base, theirs, in_base, in_theirs, error))
        return NULL;
    entries_add_all(in_ours, in_base);
    MergeSides sides = {in_base, in_ours, in_theirs, base, theirs, style};
    return entries_diff(&merger->git, base, ours, NULL, in_ours, error)
               ? merger_merge(merger, &sides, conflicts, error)
               : NULL;
}

char *merger_name_paths(Entries *paths)
{
    GString *text = g_string_new(NULL);
    int named = 0;
    ENTRIES_FOREACH (node, paths) {
        if (named == PATHS_NAMED_MAX) {
            g_string_append_printf(text, " and %d more", g_tree_nnodes(paths) - named);
            break;
        }
        g_string_append(text, named++ ? ", " : "");
        text_append_safe(text, span_of(g_tree_node_key(node)), TEXT_ONE_LINE);
    }
    return g_string_free(text, FALSE);
}

bool merger_fail(Entries *conflicts, const char *what, GError **error)
{
    g_autofree char *names = merger_name_paths(conflicts);
    return fail_as(ERROR_CONFLICT, error, "%s %s", what, names);
}
