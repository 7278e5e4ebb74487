#include "capture/run_repo.h"

#include "base/fd.h"
#include "base/tree.h"
#include "workspace/git/linked_worktree.h"

#include <fcntl.h>

enum {
    REF_FILE_BYTES_MAX = 64 * 1024 * 1024,
    SYMBOLIC_DEPTH_MAX = 5,
    OBJECTS_DEPTH_MAX = 4,
    REF_DEPTH_MAX = 16,
};

/* The part that all work trees share. */
#define COMMON(git) (&(RunRepo){(git)->tree_fd, ".git"})

static int open_in(const RunRepo *git, const char *name, int flags)
{
    g_autofree char *path = g_build_filename(git->dir, name, NULL);
    return open_beneath(git->tree_fd, path, flags, NULL);
}

static DIR *list(const RunRepo *git, const char *name)
{
    int fd = open_in(git, name, O_RDONLY | O_DIRECTORY);
    return fd < 0 ? NULL : fdopendir(fd);
}

char *run_repo_text(const RunRepo *git, const char *name)
{
    AUTO_CLOSE int fd = open_in(git, name, O_RDONLY | O_NONBLOCK);
    GString *text = fd < 0 ? NULL : fd_read_all(fd, REF_FILE_BYTES_MAX, NULL);
    return text ? g_strchomp(g_string_free(text, FALSE)) : NULL;
}

static char *find_packed(const RunRepo *git, const char *name)
{
    g_autofree char *text = run_repo_text(git, "packed-refs");
    Span rest = span_of(text ?: ""), line, id;
    while (span_take(&rest, '\n', &line))
        if (span_take(&line, ' ', &id) && span_is(line, name))
            return span_dup(id);
    return NULL;
}

char *run_repo_resolve(const RunRepo *git, const char *name)
{
    g_autofree char *text = run_repo_text(git, name);
    for (int depth = 0; text && g_str_has_prefix(text, "ref: ") && depth < SYMBOLIC_DEPTH_MAX;
         depth++) {
        g_autofree char *link = text;
        const char *target = link + strlen("ref: ");
        text = run_repo_text(COMMON(git), target) ?: find_packed(COMMON(git), target);
    }
    return text && git_is_object_id(span_of(text)) ? g_steal_pointer(&text) : NULL;
}

static void add_ref(Entries *refs, Span name, Span id)
{
    if (!git_is_object_id(id) || g_tree_nnodes(refs) >= RUN_REPO_REFS_MAX)
        return;
    Entry entry = {0};
    memcpy(entry.id, id.data, id.len);
    g_autofree char *key = span_dup(name);
    entries_set(refs, key, &entry);
}

static void add_loose(const RunRepo *git, Entries *refs, const char *name, size_t prefix_len,
                      int depth)
{
    g_autoptr(DIR) dir = depth < REF_DEPTH_MAX ? list(git, name) : NULL;
    g_autofree char *text = dir || depth == 0 ? NULL : run_repo_text(git, name);
    if (text && !g_str_has_suffix(name, ".lock"))
        add_ref(refs, span_of(name + prefix_len), span_of(text));
    for (struct dirent *entry; dir && (entry = tree_next(dir));) {
        g_autofree char *child = g_build_filename(name, entry->d_name, NULL);
        add_loose(git, refs, child, prefix_len, depth + 1);
    }
}

Entries *run_repo_refs(const RunRepo *git, const char *prefix, bool with_packed)
{
    Entries *refs = entries_new();
    g_autofree char *text = with_packed ? run_repo_text(COMMON(git), "packed-refs") : NULL;
    for (Span rest = span_of(text ?: ""), line, id; span_take(&rest, '\n', &line);)
        if (span_take(&line, ' ', &id) && span_starts_with(line, prefix))
            add_ref(refs, span_skip(line, strlen(prefix)), id);
    add_loose(COMMON(git), refs, prefix, strlen(prefix), 0);
    return refs;
}

static void add_id(GPtrArray *ids, Span id)
{
    if (git_is_object_id(id) && ids->len < RUN_REPO_REFS_MAX)
        g_ptr_array_add(ids, span_dup(id));
}

/* A line of a reflog is "OLD NEW Name <address> seconds zone", a tab, and a message. */
GPtrArray *run_repo_stashes(const RunRepo *git)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *log = run_repo_text(COMMON(git), "logs/refs/stash");
    for (Span rest = span_of(log ?: ""), line, old, id; span_take(&rest, '\n', &line);)
        if (span_take(&line, ' ', &old) && span_take(&line, ' ', &id))
            add_id(ids, id);
    g_autofree char *newest = log ? NULL : run_repo_resolve(COMMON(git), "refs/stash");
    add_id(ids, span_of(newest ?: ""));
    for (guint i = 0; i < ids->len / 2; i++) {
        void *other = ids->pdata[ids->len - 1 - i];
        ids->pdata[ids->len - 1 - i] = ids->pdata[i];
        ids->pdata[i] = other;
    }
    return ids;
}

GPtrArray *run_repo_left_commits(const RunRepo *git)
{
    static const char moving[] = "checkout: moving from ";
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *log = run_repo_text(git, "logs/HEAD");
    for (Span rest = span_of(log ?: ""), line, part; span_take(&rest, '\n', &line);) {
        if (!span_take(&line, '\t', &part) || !span_starts_with(line, moving))
            continue;
        line = span_skip(line, strlen(moving));
        if (span_take(&line, ' ', &part))
            add_id(ids, part);
    }
    for (const char *const *name = GIT_ARGS("rebase-merge/orig-head", "rebase-apply/orig-head");
         *name; name++) {
        g_autofree char *id = run_repo_resolve(git, *name);
        add_id(ids, span_of(id ?: ""));
    }
    return ids;
}

const char *run_repo_halfway(const RunRepo *git, const IndexFile *index)
{
    static const char *const signs[][2] = {
        {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
        {"rebase-merge", "rebase"},      {"MERGE_HEAD", "merge"},
        {"REVERT_HEAD", "revert"},       {"CHERRY_PICK_HEAD", "cherry-pick"},
        {"sequencer", "cherry-pick"},    {"BISECT_LOG", "bisect"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        AUTO_CLOSE int fd = open_in(git, signs[i][0], O_PATH);
        if (fd >= 0)
            return signs[i][1];
    }
    /* A path has several entries only while it is in conflict, as after `git stash pop`. */
    for (size_t i = 1; index && i < index->count; i++)
        if (g_str_equal(index->items[i - 1].path, index->items[i].path))
            return "merge";
    return NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *run_repo_worktrees(const RunRepo *git)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(DIR) dir = list(COMMON(git), "worktrees");
    for (struct dirent *entry; dir && names->len < RUN_REPO_REFS_MAX && (entry = tree_next(dir));)
        g_ptr_array_add(names, g_strdup(entry->d_name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

char *run_repo_locate(const RunRepo *git, const char *main_top)
{
    g_autofree char *pointer = run_repo_text(git, "gitdir");
    g_autofree char *name = g_path_get_basename(git->dir);
    g_autofree char *top = pointer ? linked_worktree_path(main_top, name, pointer) : NULL;
    return top && path_is_within(top, main_top) && top[strlen(main_top)] == '/'
               ? g_strdup(top + strlen(main_top) + 1)
               : NULL;
}

static bool is_plain(int dir_fd, const char *name, int depth)
{
    struct stat status;
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    if (S_ISREG(status.st_mode))
        return depth > 0;
    g_autoptr(DIR) dir = depth < OBJECTS_DEPTH_MAX ? tree_open(dir_fd, name) : NULL;
    for (struct dirent *entry; dir && (entry = tree_next(dir));)
        if (!is_plain(dirfd(dir), entry->d_name, depth + 1))
            return false;
    return dir != NULL;
}

bool run_repo_objects_are_plain(const RunRepo *git)
{
    g_autoptr(DIR) dir = list(COMMON(git), ".");
    return dir && is_plain(dirfd(dir), "objects", 0);
}

IndexFile *run_repo_index(const RunRepo *git, bool sha256)
{
    g_autoptr(DIR) dir = list(git, ".");
    return dir ? index_file_read(dirfd(dir), "index", sha256, NULL) : NULL;
}
