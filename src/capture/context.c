#include "capture/context.h"

#include "base/fd.h"
#include "base/file.h"
#include "workspace/git/bare.h"
#include "workspace/git/work_tree.h"
#include "workspace/store/store.h"

#include <fcntl.h>

static bool read_notes(Job *job, const char *time, GError **error)
{
    g_autofree char *author = NULL, *given = NULL, *checkout = NULL;
    if (!bare_read(CAPTURE_NOTES, CAPTURE_NOTE_AUTHOR, &author, error) ||
        !bare_read(CAPTURE_NOTES, CAPTURE_NOTE_GIVEN, &given, error) ||
        !bare_read(CAPTURE_NOTES, CAPTURE_NOTE_CHECKOUT, &checkout, error))
        return false;
    job->author = g_strdup_printf("%s %s +0000", author, time);
    job->checkout = g_strdup(checkout ? g_strchomp(checkout) : job->base);
    job->given = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(job->given, g_strdup(job->base));
    for (Span rest = span_of(given ?: ""), id; span_take(&rest, '\n', &id);)
        if (git_is_object_id(id))
            g_hash_table_add(job->given, span_dup(id));
    job->included = entries_of_paths(file_read(AT_FDCWD, CAPTURE_NOTES "/" CAPTURE_NOTE_INCLUDED,
                                               CAPTURE_LIST_BYTES_MAX, error));
    return job->included != NULL;
}

bool job_read(Job *job, char **args, GError **error)
{
    *job = (Job){args[0],
                 *args[1] ? args[1] : NULL,
                 args[2],
                 args[3],
                 args[4],
                 .sha256 = strlen(args[0]) == ID_TEXT_SIZE - 1,
                 .run_git = {open(CAPTURE_TREE, O_PATH | O_DIRECTORY | O_CLOEXEC), ".git"}};
    if (job->run_git.tree_fd < 0)
        return fail_errno(error, "cannot open the work tree");
    job->touched = entries_of_paths(fd_read_all(STDIN_FILENO, CAPTURE_LIST_BYTES_MAX, error));
    return job->touched && read_notes(job, args[5], error) &&
           (job->manifest = index_file_read(AT_FDCWD, CAPTURE_MANIFEST, job->sha256, error));
}

static Entries *list_fetched(const Job *job)
{
    Entries *fetched = entries_new();
    g_autoptr(Entries) all = run_git_refs(&job->run_git, "refs/remotes/origin/", true);
    ENTRIES_FOREACH (node, all) {
        const Entry *ref = g_tree_node_value(node);
        if (!g_hash_table_contains(job->given, ref->id))
            entries_set(fetched, g_tree_node_key(node), ref);
    }
    return fetched;
}

/* A directory that the run has since filled with something else is no work tree. */
static Entries *list_linked(const Job *job)
{
    Entries *paths = entries_new();
    g_autoptr(GPtrArray) names = run_git_worktrees(&job->run_git);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *dir = g_strconcat(".git/worktrees/", names->pdata[i], NULL);
        g_autofree char *path = run_git_locate(&(RunGit){job->run_git.tree_fd, dir}, job->place);
        g_autofree char *link = path ? work_tree_join(path, ".git") : NULL;
        struct stat status;
        if (link && work_tree_stat(job->run_git.tree_fd, link, &status, NULL) &&
            S_ISREG(status.st_mode))
            entries_set(paths, path, &(Entry){0});
    }
    return paths;
}

bool job_begin(Job *job, bool reads_commits, GError **error)
{
    job->reads_commits = reads_commits;
    job->git = (Git){CAPTURE_SCRATCH,
                     reads_commits ? CAPTURE_SCRATCH "/commits.git" : CAPTURE_SCRATCH "/files.git"};
    job->fetched = reads_commits ? list_fetched(job) : entries_new();
    job->linked = reads_commits ? list_linked(job) : entries_new();
    job->report = g_string_new("");
    g_autofree char *shallow = NULL;
    if (!bare_read(STORE_INSIDE, "shallow", &shallow, error))
        return false;
    BareSpec spec = {
        .sha256 = job->sha256,
        .config = "[core]\n\tcommitGraph = false\n\tmultiPackIndex = false\n"
                  "\texcludesFile = " CAPTURE_NOTES "/" CAPTURE_NOTE_EXCLUDES "\n"
                  "[pack]\n\tuseBitmaps = false\n",
        .borrow = GIT_ARGS(STORE_INSIDE, reads_commits ? CAPTURE_TREE "/.git/objects" : NULL),
        .shallow = shallow,
    };
    return bare_create(BARE_DIR(job->git.git_dir), &spec, error);
}

void job_exclude_given(const Job *job, GString *revisions)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, job->given);
    for (void *id; g_hash_table_iter_next(&each, &id, NULL);)
        g_string_append_printf(revisions, "^%s\n", (const char *)id);
}

void job_exclude_foreign(const Job *job, GString *revisions)
{
    job_exclude_given(job, revisions);
    ENTRIES_FOREACH (node, job->fetched)
        if (!g_str_equal(g_tree_node_key(node), job->own_branch))
            g_string_append_printf(revisions, "^%s\n", ((Entry *)g_tree_node_value(node))->id);
}

void report_line(GString *report, const char *type, const char *name, const char *value)
{
    const char *fields[] = {type, name ?: "", value ?: ""};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        g_string_append_len(report, fields[i], (gssize)strlen(fields[i]) + 1);
}
