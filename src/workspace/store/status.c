#include "workspace/store/status.h"

#include "base/fd.h"
#include "base/spawn.h"

#include <signal.h>

struct StatusProcess {
    pid_t pid;
    int out_fd;
    int err_fd;
};

char *status_lfs_setting(const char *scratch_dir)
{
    return g_strconcat("lfs.storage=", scratch_dir, "/lfs", NULL);
}

StatusProcess *status_process_start(const char *dir, const char *scratch_dir, GError **error)
{
    g_autoptr(StatusProcess) process = g_new0(StatusProcess, 1);
    g_autofree char *lfs_setting = status_lfs_setting(scratch_dir);
    process->out_fd = fd_from_bytes(span_of(""), error);
    process->err_fd = process->out_fd < 0 ? -1 : fd_from_bytes(span_of(""), error);
    if (process->err_fd < 0)
        return NULL;
    Git git = repository_git(dir);
    process->pid =
        git_start(&git,
                  GIT_ARGS(REPOSITORY_NO_HOOKS, "-c", lfs_setting, "status", "-z", "--porcelain=v2",
                           "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all",
                           "--ignore-submodules=dirty"),
                  (int[]){-1, process->out_fd, process->err_fd}, error);
    return process->pid > 0 ? g_steal_pointer(&process) : NULL;
}

void status_process_free(StatusProcess *process)
{
    if (process->pid > 0) {
        kill(process->pid, SIGKILL);
        spawn_wait(process->pid);
    }
    close_fd(&process->out_fd);
    close_fd(&process->err_fd);
    g_free(process);
}

static GString *wait_for_output(StatusProcess *process, GError **error)
{
    bool succeeded = spawn_wait(process->pid) == 0;
    process->pid = 0;
    int fd = succeeded ? process->out_fd : process->err_fd;
    lseek(fd, 0, SEEK_SET);
    g_autoptr(GString) output = fd_read_all(fd, GIT_OUTPUT_MAX, error);
    if (!output || succeeded)
        return g_steal_pointer(&output);
    error_set(error, "`git status` failed in your repository: %.2000s", g_strchomp(output->str));
    return NULL;
}

static void add_path(Status *status, const char *path, const StatusPath *state)
{
    g_tree_insert(status->paths, g_strdup(path), g_memdup2(state, sizeof *state));
}

/* The lines are those of "Porcelain Format Version 2" in git-status(1):
 *
 *   1 XY sub mode-HEAD mode-index mode-file id-HEAD id-index path
 *   u XY sub mode-1 mode-2 mode-3 mode-file id-1 id-2 id-3 path      stage 2 is HEAD's */
static bool take_tracked(Status *status, const char *line, bool *may_hide_intent)
{
    bool is_unmerged = line[0] == 'u';
    guint count = is_unmerged ? 11 : 9;
    g_auto(GStrv) fields = g_strsplit(line, " ", (int)count);
    if (g_strv_length(fields) != count || strlen(fields[1]) != 2)
        return false;
    const char *path = fields[count - 1];
    Entry in_head =
        is_unmerged ? entry_parse(fields[4], fields[8]) : entry_parse(fields[3], fields[6]);
    const char *empty_blob = entries_empty_blob(strlen(fields[7]) == ID_TEXT_SIZE - 1);
    StatusPath state = {.in_head = in_head, .in_index = {INDEX_EDIT_PLAIN, in_head}};
    if (is_unmerged) {
        g_ptr_array_add(status->unmerged, g_strdup(path));
    } else if (fields[1][1] == 'A') {
        state.in_index = (IndexEdit){INDEX_EDIT_INTENT, entry_parse(fields[5], empty_blob)};
    } else {
        state.in_index.entry = entry_parse(fields[4], fields[7]);
        state.is_as_staged = fields[1][1] == '.';
        *may_hide_intent |= g_str_equal(fields[1], ".D") && entry_is_empty_file(&in_head);
    }
    /* A file that was taken out of the index comes back as untracked, unless it is ignored. */
    state.is_from_work_tree =
        !g_str_equal(fields[1], "D.") && state.in_index.entry.mode != MODE_SUBMODULE;
    add_path(status, path, &state);
    return true;
}

static void take_untracked(Status *status, const char *path)
{
    bool is_repository = g_str_has_suffix(path, "/");
    StatusPath *known = g_tree_lookup(status->paths, path);
    if (known)
        known->is_from_work_tree = true;
    else if (!is_repository)
        add_path(status, path,
                 &(StatusPath){.in_index.kind = INDEX_EDIT_PLAIN, .is_from_work_tree = true});
}

/* `git status` shows a file that was deleted after `git add -N` as an empty file of HEAD's. */
static bool find_deleted_intents(const Repository *repository, Status *status, GError **error)
{
    Git git = repository_git(repository->root);
    g_autoptr(GString) added =
        git_run(&git,
                GIT_ARGS("diff-index", "--cached", "-z", "--name-only", "--diff-filter=A",
                         status->head ?: entries_empty_tree(repository->sha256), "--"),
                span_of(""), NULL, error);
    for (Span rest = added ? span_of_string(added) : span_of(""), path;
         span_take(&rest, '\0', &path);) {
        StatusPath *state = g_tree_lookup(status->paths, path.data);
        if (state && state->in_head.mode) {
            state->in_head = (Entry){0};
            state->in_index.kind = INDEX_EDIT_INTENT;
        }
    }
    return added != NULL;
}

bool status_process_finish(StatusProcess *process, const Repository *repository,
                           const char *excluded, Status *status, GError **error)
{
    static const char oid[] = "# branch.oid ", head[] = "# branch.head ";
    *status = (Status){.paths = entries_new(), .unmerged = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GString) output = wait_for_output(process, error);
    if (!output)
        return false;
    bool may_hide_intent = false;
    for (Span rest = span_of_string(output), line; span_take(&rest, '\0', &line);) {
        if (span_starts_with(line, oid) && git_is_object_id(span_skip(line, strlen(oid))))
            status->head = g_strdup(line.data + strlen(oid));
        else if (span_starts_with(line, head) && line.data[strlen(head)] != '(')
            status->branch = g_strdup(line.data + strlen(head));
        else if (span_starts_with(line, "? "))
            take_untracked(status, line.data + 2);
        else if (!span_starts_with(line, "#") && !take_tracked(status, line.data, &may_hide_intent))
            return fail_git_output(error, "status");
    }
    for (GTreeNode *node; excluded && (node = entries_find_below(status->paths, excluded));)
        g_tree_remove(status->paths, g_tree_node_key(node));
    return !may_hide_intent || find_deleted_intents(repository, status, error);
}

void status_clear(Status *status)
{
    g_free(status->head);
    g_free(status->branch);
    g_clear_pointer(&status->paths, g_tree_unref);
    g_clear_pointer(&status->unmerged, g_ptr_array_unref);
}
