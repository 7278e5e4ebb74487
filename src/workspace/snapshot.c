#include "workspace/snapshot.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "workspace/bare.h"
#include "workspace/work_tree.h"

#include <signal.h>

/* A fixed time, so that the commit's id depends on its content alone. */
#define SNAPSHOT_IDENTITY "Postern <postern@localhost> 946684800 +0000"
#define SNAPSHOT_MESSAGE "Uncommitted changes at the start of the run\n"
/* In a view. */
#define INDEX_EDITS_FILE "info/index-edits"

struct StatusJob {
    pid_t pid;
    int out_fd;
    int err_fd;
    char *lfs_setting;
};

typedef struct {
    Entries *in_head;     /* every path that may differ, with what HEAD has there */
    Entries *to_read;     /* those of them whose content comes from the work tree */
    IndexEdits *in_index; /* what the index has at each path of `in_head` */
    const char *withheld;
} Dirt;

static bool is_withheld(const Dirt *dirt, const char *path)
{
    size_t len = dirt->withheld ? strlen(dirt->withheld) : 0;
    return len > 0 && strncmp(path, dirt->withheld, len) == 0 && path[len] == '/';
}

StatusJob *status_job_start(const char *dir, const char *scratch_dir, GError **error)
{
    g_autoptr(StatusJob) job = g_new0(StatusJob, 1);
    /* Git LFS stores each file that it is asked to hash. */
    job->lfs_setting = g_strconcat("lfs.storage=", scratch_dir, "/lfs", NULL);
    job->out_fd = fd_from_bytes(span_of(""), error);
    job->err_fd = job->out_fd < 0 ? -1 : fd_from_bytes(span_of(""), error);
    if (job->err_fd < 0)
        return NULL;
    Git git = repository_git(dir);
    job->pid = git_start(&git,
                         GIT_ARGS(REPOSITORY_NO_HOOKS, "-c", job->lfs_setting, "status", "-z",
                                  "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames",
                                  "--untracked-files=all", "--ignore-submodules=all"),
                         (int[]){-1, job->out_fd, job->err_fd}, error);
    return job->pid > 0 ? g_steal_pointer(&job) : NULL;
}

void status_job_free(StatusJob *job)
{
    if (job->pid > 0) {
        kill(job->pid, SIGKILL);
        spawn_wait(job->pid);
    }
    close_fd(&job->out_fd);
    close_fd(&job->err_fd);
    g_free(job->lfs_setting);
    g_free(job);
}

static GString *status_job_finish(StatusJob *job, GError **error)
{
    bool succeeded = spawn_wait(job->pid) == 0;
    job->pid = 0;
    int fd = succeeded ? job->out_fd : job->err_fd;
    lseek(fd, 0, SEEK_SET);
    g_autoptr(GString) output = fd_read_all(fd, GIT_OUTPUT_MAX, error);
    if (!output || succeeded)
        return g_steal_pointer(&output);
    error_set(error, "git status: %.2000s", g_strchomp(output->str));
    return NULL;
}

/* The lines are those of "Porcelain Format Version 2" in git-status(1). */
static bool take_tracked(Dirt *dirt, const char *line)
{
    bool unmerged = line[0] == 'u';
    guint count = unmerged ? 11 : 9;
    g_auto(GStrv) fields = g_strsplit(line, " ", (int)count);
    if (g_strv_length(fields) != count)
        return false;
    const char *path = fields[count - 1];
    Entry entry = unmerged ? entry_parse(fields[4], fields[8]) : entry_parse(fields[3], fields[6]);
    if (entry.mode == MODE_SUBMODULE || is_withheld(dirt, path))
        return true;
    entries_set(dirt->in_head, path, &entry);
    Entry staged = unmerged ? entry : entry_parse(fields[4], fields[7]);
    bool is_intent = !unmerged && fields[1][1] == 'A';
    if (is_intent) {
        g_autofree char *empty_blob = g_compute_checksum_for_data(
            strlen(fields[7]) == 64 ? G_CHECKSUM_SHA256 : G_CHECKSUM_SHA1, (guchar *)"blob 0", 7);
        staged = entry_parse(fields[5], empty_blob);
    }
    index_edits_set(dirt->in_index, path, is_intent ? INDEX_EDIT_INTENT : INDEX_EDIT_PLAIN,
                    &staged);
    /* A file that was taken out of the index comes back as untracked, unless it is ignored. */
    if (unmerged || !g_str_equal(fields[1], "D."))
        entries_set(dirt->to_read, path, &entry);
    return true;
}

static void take_untracked(Dirt *dirt, const char *path)
{
    bool is_repository = g_str_has_suffix(path, "/");
    if (is_repository || is_withheld(dirt, path))
        return;
    Entry entry = *entries_get(dirt->in_head, path);
    if (!g_tree_lookup(dirt->in_index, path))
        index_edits_set(dirt->in_index, path, INDEX_EDIT_PLAIN, &(Entry){0});
    entries_set(dirt->in_head, path, &entry);
    entries_set(dirt->to_read, path, &entry);
}

static bool parse_status(Snapshot *snapshot, Dirt *dirt, Span rest, GError **error)
{
    static const char oid[] = "# branch.oid ", head[] = "# branch.head ";
    for (Span line; span_take(&rest, '\0', &line);) {
        if (span_starts_with(line, oid) && git_is_object_id(span_skip(line, strlen(oid))))
            snapshot->head = g_strdup(line.data + strlen(oid));
        else if (span_starts_with(line, head) && line.data[strlen(head)] != '(')
            snapshot->branch = g_strdup(line.data + strlen(head));
        else if (span_starts_with(line, "? "))
            take_untracked(dirt, line.data + 2);
        else if (!span_starts_with(line, "#") && !take_tracked(dirt, line.data))
            return fail(error, "git status printed a line that Postern cannot read");
    }
    return true;
}

/* The user's own git reads the files, so that their filters and line-ending settings apply. */
static Entries *read_edits(const Store *store, const StatusJob *job, const Dirt *dirt,
                           const char *objects_variable, GError **error)
{
    const Repository *repository = store->repository;
    g_autofree char *index_path = g_build_filename(store->scratch_dir, "snapshot.index", NULL);
    Git git = {.cwd = repository->root,
               .git_dir = repository->git_dir,
               .env = GIT_ARGS(objects_variable, "GIT_ALLOW_PROTOCOL=none"),
               .as_user = true};
    WorkTree tree = {
        .git = &git,
        .settings = GIT_ARGS(REPOSITORY_NO_HOOKS, "-c", job->lfs_setting, "-c",
                             "core.sharedRepository=0644", "-c", "core.ignoreStat=false"),
        .index_path = index_path,
        .sha256 = repository->sha256,
    };
    g_autoptr(Entries) now = work_tree_read(&tree, dirt->to_read, error);
    if (!now)
        return NULL;
    Entries *edits = entries_new();
    ENTRIES_FOREACH (node, dirt->in_head) {
        const Entry *entry = entries_get(now, g_tree_node_key(node));
        if (!entry_equal(entry, g_tree_node_value(node)))
            entries_set(edits, g_tree_node_key(node), entry);
    }
    return edits;
}

/* Returns the text of the index's differences from the base, and adds the ids of the blobs that
 * only the index has to `staged_ids`. */
static char *compare_index(const Dirt *dirt, Entries *edits, GString *staged_ids)
{
    g_autoptr(IndexEdits) differing = index_edits_new();
    ENTRIES_FOREACH (node, dirt->in_index) {
        const char *path = g_tree_node_key(node);
        const IndexEdit *staged = g_tree_node_value(node);
        const Entry *in_head = entries_get(dirt->in_head, path);
        const Entry *in_base = g_tree_lookup(edits, path) ?: in_head;
        if (staged->kind == INDEX_EDIT_PLAIN && entry_equal(&staged->entry, in_base))
            continue;
        index_edits_set(differing, path, staged->kind, &staged->entry);
        if (staged->entry.mode && !entry_equal(&staged->entry, in_head))
            g_string_append_printf(staged_ids, "%s\n", staged->entry.id);
    }
    return index_edits_format(differing);
}

static bool commit_dirt(Snapshot *snapshot, const Store *store, const StatusJob *job,
                        const Dirt *dirt, GError **error)
{
    g_autoptr(StoreDraft) draft = store_draft_new(store, snapshot->view, error);
    if (!draft)
        return false;
    g_autofree char *objects_variable = g_strconcat("GIT_OBJECT_DIRECTORY=", draft->path, NULL);
    g_autoptr(Entries) edits = read_edits(store, job, dirt, objects_variable, error);
    if (!edits)
        return false;
    g_autoptr(GString) staged_ids = g_string_new("");
    g_autofree char *index_edits = compare_index(dirt, edits, staged_ids);
    bool is_head = snapshot->head && g_tree_nnodes(edits) == 0;
    if (is_head && !*index_edits)
        return true;
    if ((staged_ids->len > 0 && !store_draft_copy(store, draft, staged_ids->str, error)) ||
        !bare_write(BARE_DIR(draft->path), INDEX_EDITS_FILE, index_edits, error))
        return false;

    g_autofree char *git_dir = g_build_filename(store->scratch_dir, "snapshot.git", NULL);
    if (!bare_create(BARE_DIR(git_dir), &(BareSpec){.sha256 = store->repository->sha256}, error))
        return false;
    NewCommit commit = {.parents = GIT_ARGS(snapshot->head),
                        .edits = edits,
                        .author = SNAPSHOT_IDENTITY,
                        .committer = SNAPSHOT_IDENTITY,
                        .message = span_of(SNAPSHOT_MESSAGE)};
    Git git = {.git_dir = git_dir, .env = GIT_ARGS(objects_variable)};
    g_free(snapshot->base);
    g_free(snapshot->view);
    snapshot->base = is_head ? g_strdup(snapshot->head) : entries_commit(&git, &commit, error);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, index_edits, -1);
    g_autofree char *name = g_strdup_printf("%s-%.32s", snapshot->base ?: "", hash);
    snapshot->view = snapshot->base ? store_draft_keep(store, draft, name, error) : NULL;
    return snapshot->view != NULL;
}

static bool start_from_head(Snapshot *snapshot, const Store *store, GError **error)
{
    snapshot->base = g_strdup(snapshot->head);
    snapshot->view = store_view(store, snapshot->head, error);
    return snapshot->view != NULL;
}

bool snapshot_of_work_tree(Snapshot *snapshot, const Store *store, StatusJob *job,
                           const char *withheld, GError **error)
{
    g_autoptr(Entries) in_head = entries_new();
    g_autoptr(Entries) to_read = entries_new();
    g_autoptr(IndexEdits) in_index = index_edits_new();
    Dirt dirt = {in_head, to_read, in_index, withheld};
    g_autoptr(GString) status = status_job_finish(job, error);
    if (!status || !parse_status(snapshot, &dirt, span_of_string(status), error) ||
        (snapshot->head && !start_from_head(snapshot, store, error)))
        return false;
    if ((!snapshot->head || g_tree_nnodes(in_head) > 0) &&
        !commit_dirt(snapshot, store, job, &dirt, error))
        return fail_prefix(error, "cannot take in the uncommitted changes: ");
    return true;
}

bool snapshot_of_ref(Snapshot *snapshot, const Store *store, const char *ref, GError **error)
{
    Git git = repository_git(store->repository->root);
    g_autofree char *id =
        git_line(&git, GIT_ARGS("rev-parse", "--verify", "--end-of-options", ref), NULL);
    if (id && git_is_object_id(span_of(id))) {
        g_autofree char *peeled = g_strconcat(id, "^{commit}", NULL);
        snapshot->head = git_line(&git, GIT_ARGS("rev-parse", "--verify", peeled), NULL);
    }
    if (!snapshot->head)
        return fail(error, "%s is not a commit in %s", ref, store->repository->root);
    g_autofree char *name = git_line(
        &git, GIT_ARGS("rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", ref),
        NULL);
    if (name && g_str_has_prefix(name, "refs/heads/"))
        snapshot->branch = g_strdup(name + strlen("refs/heads/"));
    return start_from_head(snapshot, store, error);
}

bool snapshot_of_record(Snapshot *snapshot, const Store *store, const json_t *repository,
                        GError **error)
{
    *snapshot = (Snapshot){g_strdup(json_get_string(repository, "head")),
                           g_strdup(json_get_string(repository, "branch")),
                           g_strdup(json_get_text(repository, "base")),
                           g_strdup(json_get_string(repository, "store"))};
    return snapshot->view || (snapshot->view = store_view(store, snapshot->base, error));
}

IndexEdits *snapshot_read_index_edits(const Snapshot *snapshot, GError **error)
{
    g_autofree char *text = NULL;
    return bare_read(snapshot->view, INDEX_EDITS_FILE, &text, error)
               ? index_edits_parse(text ?: "", error)
               : NULL;
}

void snapshot_clear(Snapshot *snapshot)
{
    g_free(snapshot->head);
    g_free(snapshot->branch);
    g_free(snapshot->base);
    g_free(snapshot->view);
    *snapshot = (Snapshot){0};
}
