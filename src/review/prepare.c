#include "review/prepare.h"

#include "base/fd.h"
#include "base/file.h"
#include "gate/confine.h"
#include "gate/repo.h"
#include "review/export.h"
#include "review/prompt.h"
#include "review/protocol.h"

#include <fcntl.h>
#include <sys/stat.h>

/* These outrank the change's own .gitattributes, which could call a file binary or rewrite it. */
#define ATTRIBUTES "* !diff -text -ident -filter !eol !working-tree-encoding\n"

static void add_pathspec(GStrvBuilder *args, const char *start, const char *pattern,
                         const char *end)
{
    g_autofree char *spec = g_strconcat(":(exclude,glob)", start, pattern, end, NULL);
    g_strv_builder_add(args, spec);
}

/* Adds pathspecs that exclude what `line` would match in a .gitignore file. */
static void add_ignored(GStrvBuilder *args, const char *line)
{
    bool is_dir = g_str_has_suffix(line, "/");
    g_autofree char *pattern = g_strndup(line, strlen(line) - is_dir);
    const char *start = strchr(pattern, '/') ? "" : "**/";
    const char *rest = pattern + (g_str_has_prefix(pattern, "./") ? 2 : pattern[0] == '/');
    if (!is_dir)
        add_pathspec(args, start, rest, "");
    add_pathspec(args, start, rest, "/**");
}

static GString *run_diff(const Git *git, const json_t *request, const char *from,
                         const char *const *form, char **pathspecs, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "-c", "core.quotePath=false", "diff-tree", "-r", "-M", NULL);
    g_strv_builder_addv(builder, (const char **)form);
    g_strv_builder_add_many(builder, from, json_get_string(request, "head"), "--", NULL);
    g_strv_builder_addv(builder, (const char **)pathspecs);
    g_auto(GStrv) args = g_strv_builder_end(builder);
    return git_run(git, (const char *const *)args, span_of(""), NULL, error);
}

static void add_literal(GStrvBuilder *args, Span path)
{
    g_autofree char *spec = g_strconcat(":(literal)", path.data, NULL);
    g_strv_builder_add(args, spec);
}

/* Returns pathspecs for all but the ignored files. GitHub shows a file that was moved out of an
 * ignored path as a rename, so its old name must be in the diff for the hunks to be the same. */
static char **choose_paths(const Git *git, const json_t *request, const char *from, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new(), named = g_strv_builder_new();
    g_auto(GStrv) ignored = json_to_strv(json_object_get(request, "ignore"));
    for (char **line = ignored; *line; line++)
        add_ignored(builder, *line);
    g_auto(GStrv) excluding = g_strv_builder_end(builder);
    if (!excluding[0])
        return g_steal_pointer(&excluding);
    g_autoptr(GString) kept = run_diff(
        git, request, from, GIT_ARGS("--no-renames", "--name-only", "-z"), excluding, error);
    g_autoptr(GString) renames =
        kept ? run_diff(git, request, from, GIT_ARGS("--diff-filter=R", "--name-status", "-z"),
                        (char *[]){NULL}, error)
             : NULL;
    if (!renames)
        return NULL;
    g_autoptr(GTree) names = g_tree_new((GCompareFunc)strcmp);
    for (Span rest = span_of_string(kept), path; span_take(&rest, '\0', &path);) {
        g_tree_insert(names, (char *)path.data, names);
        add_literal(named, path);
    }
    bool crossed = false;
    for (Span rest = span_of_string(renames), status, old_path, path;
         span_take(&rest, '\0', &status) && span_take(&rest, '\0', &old_path) &&
         span_take(&rest, '\0', &path);) {
        if (g_tree_lookup(names, path.data) && !g_tree_lookup(names, old_path.data)) {
            add_literal(named, old_path);
            crossed = true;
        }
    }
    bool is_few = g_tree_nnodes(names) <= json_get_integer(request, "max_files");
    return crossed && is_few ? g_strv_builder_end(named) : g_steal_pointer(&excluding);
}

/* "ADDED\tREMOVED\tPATH\0", or for a rename an empty path and then "OLD\0NEW\0". */
static json_t *read_files(Span rest, gint64 *lines)
{
    json_t *files = json_array();
    for (Span path, added, removed, old_path = {0};
         span_take(&rest, '\0', &path) && span_take(&path, '\t', &added) &&
         span_take(&path, '\t', &removed);
         old_path.data = NULL) {
        *lines += g_ascii_strtoll(added.data, NULL, 10) + g_ascii_strtoll(removed.data, NULL, 10);
        if (path.len == 0 && !(span_take(&rest, '\0', &old_path) && span_take(&rest, '\0', &path)))
            break;
        json_array_append_new(files, json_pack("{s:b, s:o, s:o*}", "binary", span_is(added, "-"),
                                               "path", json_text(path.data), "old_path",
                                               old_path.data ? json_text(old_path.data) : NULL));
    }
    return files;
}

/* Why the change is not reviewed, or NULL. */
static json_t *find_skip_reason(const json_t *request, size_t files, gint64 lines)
{
    json_int_t max_files = json_get_integer(request, "max_files");
    json_int_t max_lines = json_get_integer(request, "max_lines");
    if (files == 0)
        return json_string(json_array_size(json_object_get(request, "ignore")) > 0
                               ? "no file has changed but those in review.ignore"
                               : "no file has changed");
    if ((json_int_t)files > max_files)
        return json_sprintf("%zu files have changed, and review.limits.files is %lld", files,
                            max_files);
    if (lines > max_lines)
        return json_sprintf("%" G_GINT64_FORMAT
                            " lines have changed, and review.limits.lines is %lld",
                            lines, max_lines);
    return NULL;
}

static bool write_input(const char *name, Span bytes, GError **error)
{
    AUTO_CLOSE int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return (fd >= 0 || fail_errno(error, "cannot write %s", name)) &&
           fd_write_all(fd, bytes, error);
}

static bool write_inputs(const Git *git, const json_t *request, Span diff, GError **error)
{
    const json_t *agent = json_object_get(request, "agent");
    if (mkdir(REVIEW_INPUT, 0755) < 0)
        return fail_errno(error, "cannot make a directory for the review");
    g_autoptr(GString) prompt = agent ? prompt_make(agent, diff, error) : NULL;
    return write_input(REVIEW_DIFF, diff, error) &&
           (!agent || (prompt && write_input(REVIEW_PROMPT, span_of_string(prompt), error) &&
                       export_tree(git, json_get_string(request, "head"),
                                   json_object_get(agent, "hide"), error)));
}

static json_t *prepare(const Git *git, const json_t *request, GError **error)
{
    g_autofree char *from = git_line(
        git,
        GIT_ARGS("merge-base", json_get_string(request, "base"), json_get_string(request, "head")),
        NULL);
    if (!from) {
        error_set(error, "the two commits have no history in common; in a shallow clone, run `git "
                         "fetch --unshallow`");
        return NULL;
    }
    g_auto(GStrv) paths = choose_paths(git, request, from, error);
    g_autoptr(GString) counts =
        paths ? run_diff(git, request, from, GIT_ARGS("--numstat", "-z"), paths, error) : NULL;
    if (!counts)
        return NULL;
    gint64 lines = 0;
    g_autoptr(json_t) files = read_files(span_of_string(counts), &lines);
    json_t *skip_reason = find_skip_reason(request, json_array_size(files), lines);
    if (skip_reason)
        return json_pack("{s:o}", "skipped", skip_reason);
    g_autoptr(GString) diff =
        run_diff(git, request, from, GIT_ARGS("--patch", "--unified=3"), paths, error);
    if (diff && diff->len > REVIEW_DIFF_BYTES_MAX)
        return json_pack(
            "{s:o}", "skipped",
            json_sprintf("the diff is over %d MiB; put what is generated in review.ignore",
                         REVIEW_DIFF_BYTES_MAX >> 20));
    return diff && write_inputs(git, request, span_of_string(diff), error)
               ? json_pack("{s:O}", "files", files)
               : NULL;
}

json_t *review_prepare(const json_t *request, GError **error)
{
    g_autofree char *dir = helper_decode_path(json_object_get(request, "dir"));
    g_autofree char *objects_dir = helper_decode_path(json_object_get(request, "objects_dir"));
    g_autofree char *shallow_file = helper_decode_path(json_object_get(request, "shallow_file"));
    char *objects_dirs[] = {objects_dir, NULL};
    const char *head = json_get_string(request, "head");
    if (!dir || !objects_dir || !head || !json_get_string(request, "base")) {
        error_set_internal(error, "the request for a review is incomplete");
        return NULL;
    }
    /* The sandbox may run under another user id, so the files must be readable by all. The
     * directories above them have mode 0700. */
    umask(022);
    g_autoptr(Repo) repo =
        gate_confine(objects_dirs, shallow_file, dir, REVIEW_CPU_SECONDS * 1000L, error)
            ? repo_create(objects_dirs, shallow_file, strlen(head) / 2, error)
            : NULL;
    return repo && file_make_dirs("info", error) &&
                   file_replace("info/attributes", span_of(ATTRIBUTES), false, error)
               ? prepare(repo_git(repo), request, error)
               : NULL;
}
