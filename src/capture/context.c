#include "capture/context.h"

#include "base/fd.h"
#include "base/file.h"
#include "workspace/git/bare.h"
#include "workspace/git/linked_worktree.h"
#include "workspace/git/work_tree.h"
#include "workspace/store/store.h"

#include <fcntl.h>

static bool read_notes(Context *context, const char *time, GError **error)
{
    g_autofree char *author = NULL, *given = NULL, *checkout = NULL;
    if (!bare_read(CAPTURE_NOTES, CAPTURE_NOTE_AUTHOR, &author, error) ||
        !bare_read(CAPTURE_NOTES, CAPTURE_NOTE_GIVEN, &given, error) ||
        !bare_read(CAPTURE_NOTES, CAPTURE_NOTE_CHECKOUT, &checkout, error))
        return false;
    context->author = g_strdup_printf("%s %s +0000", author, time);
    context->checkout = g_strdup(checkout ? g_strchomp(checkout) : context->first_base);
    context->given = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(context->given, g_strdup(context->base));
    for (Span rest = span_of(given ?: ""), id; span_take(&rest, '\n', &id);)
        if (git_is_object_id(id))
            g_hash_table_add(context->given, span_dup(id));
    context->included = entries_of_paths(file_read(
        AT_FDCWD, CAPTURE_NOTES "/" CAPTURE_NOTE_INCLUDED, CAPTURE_LIST_BYTES_MAX, error));
    return context->included != NULL;
}

bool context_read(Context *context, char **args, GError **error)
{
    *context =
        (Context){args[0],
                  *args[1] ? args[1] : NULL,
                  args[2],
                  args[3],
                  args[4],
                  args[6],
                  g_str_equal(args[7], CAPTURE_LIVE),
                  .sha256 = strlen(args[0]) == ID_TEXT_SIZE - 1,
                  .run_repo = {open(CAPTURE_TREE, O_PATH | O_DIRECTORY | O_CLOEXEC), ".git"}};
    if (context->run_repo.tree_fd < 0)
        return fail_errno(error, "cannot open the work tree");
    context->touched = entries_of_paths(fd_read_all(STDIN_FILENO, CAPTURE_LIST_BYTES_MAX, error));
    return context->touched && read_notes(context, args[5], error) &&
           (context->checkout_index =
                index_file_read(AT_FDCWD, CAPTURE_CHECKOUT_INDEX, context->sha256, error));
}

static Entries *list_fetched(const Context *context)
{
    Entries *fetched = entries_new();
    g_autoptr(Entries) all = run_repo_refs(&context->run_repo, "refs/remotes/origin/", true);
    ENTRIES_FOREACH (node, all) {
        const Entry *ref = g_tree_node_value(node);
        if (!g_hash_table_contains(context->given, ref->id))
            entries_set(fetched, g_tree_node_key(node), ref);
    }
    return fetched;
}

/* A directory that the run has since filled with something else is no work tree. */
static Entries *list_linked(const Context *context)
{
    Entries *paths = entries_new();
    g_autoptr(GPtrArray) names = run_repo_worktrees(&context->run_repo);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *dir = g_strconcat(LINKED_WORKTREES_GIT_DIR "/", names->pdata[i], NULL);
        g_autofree char *path =
            run_repo_locate(&(RunRepo){context->run_repo.tree_fd, dir}, context->main_top);
        g_autofree char *link = path ? work_tree_join(path, ".git") : NULL;
        struct stat status;
        if (link && work_tree_stat(context->run_repo.tree_fd, link, &status, NULL) &&
            S_ISREG(status.st_mode))
            entries_set(paths, path, &(Entry){0});
    }
    return paths;
}

bool context_begin(Context *context, bool reads_commits, GError **error)
{
    context->reads_commits = reads_commits;
    context->git = (Git){CAPTURE_SCRATCH, reads_commits ? CAPTURE_SCRATCH "/commits.git"
                                                        : CAPTURE_SCRATCH "/files.git"};
    context->fetched = reads_commits ? list_fetched(context) : entries_new();
    context->linked = reads_commits ? list_linked(context) : entries_new();
    context->report = g_string_new("");
    g_autofree char *shallow = NULL;
    if (!bare_read(STORE_INSIDE, "shallow", &shallow, error))
        return false;
    BareSpec spec = {
        .sha256 = context->sha256,
        .config = "[core]\n\tcommitGraph = false\n\tmultiPackIndex = false\n"
                  "\texcludesFile = " CAPTURE_NOTES "/" CAPTURE_NOTE_EXCLUDES "\n"
                  "[pack]\n\tuseBitmaps = false\n",
        .borrow = GIT_ARGS(STORE_INSIDE, reads_commits ? CAPTURE_TREE "/.git/objects" : NULL),
        .shallow = shallow,
    };
    return bare_create(BARE_DIR(context->git.git_dir), &spec, error);
}

void context_exclude_given(const Context *context, GString *revisions)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, context->given);
    for (void *id; g_hash_table_iter_next(&each, &id, NULL);)
        g_string_append_printf(revisions, "^%s\n", (const char *)id);
}

void context_exclude_foreign(const Context *context, GString *revisions)
{
    context_exclude_given(context, revisions);
    ENTRIES_FOREACH (node, context->fetched)
        if (!g_str_equal(g_tree_node_key(node), context->own_branch))
            g_string_append_printf(revisions, "^%s\n", ((Entry *)g_tree_node_value(node))->id);
}

void report_line(GString *report, CaptureLineType type, const char *name, const char *value)
{
    const char *fields[] = {capture_line_names.words[type], name ?: "", value ?: ""};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        g_string_append_len(report, fields[i], (gssize)strlen(fields[i]) + 1);
}
