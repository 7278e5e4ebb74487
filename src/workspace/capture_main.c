/* postern-capture: turns what a run left into commits and a pack. It runs in a sandbox of its own,
 * and nothing that it writes is trusted.
 *
 * The tip always descends from the base, and its tree is the work tree as the run left it. The
 * run's commits are kept if they descend from the base and have no included file in them. If not,
 * they are folded into one, because an amended base would pass the user's uncommitted edits off as
 * the run's. If the run's objects cannot be read, the work tree alone is taken. */
#include "base/fd.h"
#include "base/file.h"
#include "workspace/bare.h"
#include "workspace/capture.h"
#include "workspace/leftovers.h"
#include "workspace/run_git.h"
#include "workspace/store.h"

#include <fcntl.h>

typedef struct {
    const char *base;
    const char *message;
    const char *time;
    bool sha256;
    int tree_fd;
    IndexFile *manifest;
    Entries *touched;
    Entries *included;
    char *author;
} Capture;

static bool read_request(Capture *capture, GError **error)
{
    capture->tree_fd = open(CAPTURE_TREE, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (capture->tree_fd < 0)
        return fail_errno(error, "cannot open the work tree");
    g_autofree char *author = NULL;
    if (!bare_read(CAPTURE_NOTES, CAPTURE_NOTE_AUTHOR, &author, error))
        return false;
    capture->author = g_strdup_printf("%s %s +0000", author, capture->time);
    capture->touched = entries_of_paths(fd_read_all(STDIN_FILENO, CAPTURE_LIST_BYTES_MAX, error));
    if (capture->touched)
        capture->included = entries_of_paths(file_read(
            AT_FDCWD, CAPTURE_NOTES "/" CAPTURE_NOTE_INCLUDED, CAPTURE_LIST_BYTES_MAX, error));
    if (capture->included)
        capture->manifest = index_file_read(AT_FDCWD, CAPTURE_MANIFEST, capture->sha256, error);
    return capture->manifest != NULL;
}

static bool touches_included(const Capture *capture, const Git *git, const char *head,
                             bool *touches, GError **error)
{
    g_autofree char *range = g_strconcat(capture->base, "..", head, NULL);
    g_autoptr(GString) paths =
        git_run(git, GIT_ARGS("log", "-m", "-z", "--format=", "--name-only", "--no-renames", range),
                span_of(""), NULL, error);
    if (!paths)
        return false;
    for (Span rest = span_of_string(paths), path; span_take(&rest, '\0', &path);)
        *touches |= leftovers_covers(capture->included, path.data);
    return true;
}

static bool can_keep(const Capture *capture, const Git *git, const char *head, bool *keep,
                     GError **error)
{
    int unrelated = 0;
    bool touches = false;
    if (!git_run_fds(git, GIT_ARGS("merge-base", "--is-ancestor", capture->base, head), -1, -1,
                     &unrelated, error) ||
        (!unrelated && g_tree_nnodes(capture->included) > 0 &&
         !touches_included(capture, git, head, &touches, error)))
        return false;
    *keep = !unrelated && !touches;
    return true;
}

/* Commits that are folded leave their messages behind. */
static bool append_messages(const Capture *capture, const Git *git, const char *head,
                            GString *message, GError **error)
{
    g_autofree char *range = g_strconcat(capture->base, "..", head, NULL);
    g_autofree char *log = git_line(git, GIT_ARGS("log", "--reverse", "--format=%B", range), error);
    if (log && *g_strchomp(log))
        g_string_append_printf(message, "\n%s\n", log);
    return log != NULL;
}

static bool choose_parents(const Capture *capture, const Git *git, const char *const *heads,
                           GPtrArray *parents, GString *message, GError **error)
{
    for (size_t i = 0; heads[i]; i++) {
        bool keep = g_str_equal(heads[i], capture->base);
        if ((!keep && !can_keep(capture, git, heads[i], &keep, error)) ||
            (!keep && !append_messages(capture, git, heads[i], message, error)))
            return false;
        if (i == 0 || (keep && !g_str_equal(heads[i], capture->base)))
            g_ptr_array_add(parents, (char *)(keep ? heads[i] : capture->base));
    }
    return true;
}

/* Makes `edits` start from the base instead of the run's HEAD. */
static void fold(const Capture *capture, Entries *in_base, Entries *committed, Entries *edits)
{
    ENTRIES_FOREACH (node, committed) {
        const char *path = g_tree_node_key(node);
        if (!g_tree_lookup(edits, path) && !leftovers_covers(capture->included, path))
            entries_set(edits, path, g_tree_node_value(node));
        if (entry_equal(entries_get(edits, path), entries_get(in_base, path)))
            g_tree_remove(edits, path);
    }
}

static char *make_tip(const Capture *capture, const Git *git, const char *const *heads,
                      GError **error)
{
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    g_autoptr(GString) message = g_string_new(capture->message);
    if (!g_str_has_suffix(message->str, "\n"))
        g_string_append_c(message, '\n');
    g_autoptr(Entries) in_base = entries_new();
    g_autoptr(Entries) committed = entries_new();
    if (!choose_parents(capture, git, heads, parents, message, error) ||
        (!g_str_equal(heads[0], capture->base) &&
         !entries_diff(git, capture->base, heads[0], in_base, committed, error)))
        return NULL;

    Git in_tree = {.cwd = CAPTURE_TREE, .git_dir = git->git_dir};
    WorkTree tree = {
        .git = &in_tree, .index_path = CAPTURE_SCRATCH "/index", .sha256 = capture->sha256};
    Leftovers leftovers = {&tree,     capture->tree_fd, capture->manifest,
                           committed, capture->touched, capture->included};
    g_autoptr(Entries) edits = leftovers_find(&leftovers, error);
    if (!edits)
        return NULL;
    if (!g_str_equal(parents->pdata[0], heads[0]))
        fold(capture, in_base, committed, edits);
    if (parents->len == 1 && g_tree_nnodes(edits) == 0)
        return g_strdup(parents->pdata[0]);

    g_ptr_array_add(parents, NULL);
    NewCommit commit = {.parents = (const char *const *)parents->pdata,
                        .edits = edits,
                        .author = capture->author,
                        .committer = capture->author,
                        .message = span_of_string(message)};
    return entries_commit(git, &commit, error);
}

static bool write_pack(const Capture *capture, const Git *git, const char *tip, GError **error)
{
    g_autofree char *revisions = g_strdup_printf("%s\n^%s\n", tip, capture->base);
    AUTO_CLOSE int in_fd = fd_from_bytes(span_of(revisions), error);
    if (in_fd < 0)
        return false;
    /* An earlier attempt may have written part of a pack. An empty file is left alone, since ext4
     * flushes one that was truncated. */
    if (lseek(STDOUT_FILENO, 0, SEEK_END) > 0 &&
        (lseek(STDOUT_FILENO, 0, SEEK_SET) < 0 || ftruncate(STDOUT_FILENO, 0) < 0))
        return fail_errno(error, "cannot write the pack");
    return git_run_fds(git, GIT_ARGS("pack-objects", "--revs", "--stdout", "-q"), in_fd,
                       STDOUT_FILENO, NULL, error) &&
           fd_write_all(CAPTURE_TIP_FD, span_of(tip), error);
}

static bool make_git_dir(const Capture *capture, const char *git_dir, bool with_run_objects,
                         GError **error)
{
    g_autofree char *shallow = NULL;
    if (!bare_read(STORE_INSIDE, "shallow", &shallow, error))
        return false;
    BareSpec spec = {
        .sha256 = capture->sha256,
        .config = "[core]\n\tcommitGraph = false\n\tmultiPackIndex = false\n"
                  "\texcludesFile = " CAPTURE_NOTES "/" CAPTURE_NOTE_EXCLUDES "\n"
                  "[pack]\n\tuseBitmaps = false\n",
        .borrow = GIT_ARGS(STORE_INSIDE, with_run_objects ? CAPTURE_TREE "/.git/objects" : NULL),
        .shallow = shallow,
    };
    return bare_create(BARE_DIR(git_dir), &spec, error);
}

/* For the user's information only, so what cannot be read counts as nothing. */
static unsigned count_left_behind(const Capture *capture, char **heads)
{
    g_autoptr(GHashTable) tips = run_git_tips(capture->tree_fd);
    g_autoptr(GString) revisions = g_string_new("");
    g_string_append_printf(revisions, "^%s\n", capture->base);
    g_hash_table_remove(tips, capture->base);
    for (char **head = heads; *head; head++) {
        g_string_append_printf(revisions, "^%s\n", *head);
        g_hash_table_remove(tips, *head);
    }
    Git git = {.cwd = CAPTURE_SCRATCH, .git_dir = CAPTURE_SCRATCH "/tips.git"};
    if (g_hash_table_size(tips) == 0 || !run_git_objects_are_plain(capture->tree_fd) ||
        !make_git_dir(capture, git.git_dir, true, NULL))
        return 0;
    g_autofree const char **ids = (const char **)g_hash_table_get_keys_as_array(tips, NULL);
    for (const char **id = ids; *id; id++)
        g_string_append_printf(revisions, "%s\n", *id);
    g_autoptr(GString) untaken = git_run(&git, GIT_ARGS("rev-list", "--ignore-missing", "--stdin"),
                                         span_of_string(revisions), NULL, NULL);
    unsigned count = 0;
    for (const char **id = ids; untaken && *id; id++)
        count += strstr(untaken->str, *id) != NULL;
    return count;
}

/* With no `heads`, the run's objects are not looked at. */
static bool attempt(const Capture *capture, const char *const *heads, GError **error)
{
    const char *git_dir = heads ? CAPTURE_SCRATCH "/commits.git" : CAPTURE_SCRATCH "/files.git";
    Git git = {.cwd = CAPTURE_SCRATCH, .git_dir = git_dir};
    if (!make_git_dir(capture, git_dir, heads != NULL, error))
        return false;
    g_autofree char *tip = make_tip(capture, &git, heads ?: GIT_ARGS(capture->base), error);
    return tip && (g_str_equal(tip, capture->base) || write_pack(capture, &git, tip, error));
}

static bool capture_run(Capture *capture, GError **error)
{
    if (!read_request(capture, error))
        return false;
    g_auto(GStrv) heads = run_git_heads(capture->tree_fd);
    dprintf(CAPTURE_LEFT_FD, "%u\n", count_left_behind(capture, heads));
    bool committed = heads[0] && (heads[1] || !g_str_equal(heads[0], capture->base));
    if (committed && run_git_objects_are_plain(capture->tree_fd) &&
        attempt(capture, (const char *const *)heads, NULL))
        return true;
    return attempt(capture, NULL, error);
}

int main(int argc, char **argv)
{
    if (argc != 4 || !git_is_object_id(span_of(argv[1]))) {
        g_printerr("postern-capture is started by postern\n");
        return 2;
    }
    Capture capture = {.base = argv[1],
                       .message = argv[2],
                       .time = argv[3],
                       .sha256 = strlen(argv[1]) == ID_TEXT_SIZE - 1};
    g_autoptr(GError) error = NULL;
    bool done = capture_run(&capture, &error);
    if (!done)
        (void)fprintf(stderr, "%s\n", error->message);
    /* A leak checker would need ptrace, which the sandbox refuses. */
    _exit(done ? 0 : 1);
}
