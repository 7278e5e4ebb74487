/* The two operations of workspace.h that handle a run's untrusted work, and so run in a sandbox of
 * their own: restoring an earlier change set into a workspace, and capturing a run's work from
 * one. */
#include "base/fd.h"
#include "base/spawn.h"
#include "sandbox/job.h"
#include "workspace/capture.h"
#include "workspace/git/linked_worktree.h"
#include "workspace/touched_paths.h"
#include "workspace/workspace.h"
#include "workspace/workspace_state.h"

#include <fcntl.h>

bool workspace_restore(const Workspace *workspace, const char *pack_path, const char *tip,
                       const char *subject, GError **error)
{
    /* $1 is the tip, $2 the subject, $3 the base and $4 the user's HEAD. At the start, the files
     * are those of the base. When the last commit is undone, its edits must stay where capture will
     * find them: in the work tree even outside a sparse checkout, staged if they are new and an
     * ignore rule matches them, and under no excluded path. No reflog is left to name the base. */
    static const char script[] =
        "git index-pack --stdin\n"
        "xargs -0r -a " CAPTURE_NOTES "/" CAPTURE_NOTE_INCLUDED
        " git --literal-pathspecs diff-tree -r --name-only \"$3\" \"$1\" -- >/tmp/excluded\n"
        "if read -r path </tmp/excluded; then\n"
        "    printf 'this run would drop %s from the earlier change, because --include or the "
        "setup uses that path; run without that, or apply the change first' \"$path\" >&2\n"
        "    exit 1\n"
        "fi\n"
        "trap 'rm -rf .git/logs .git/ORIG_HEAD' EXIT\n"
        "git reset -q \"$3\" --\n"
        "git ls-files -z --cached --ignored --exclude-standard | tr '\\0' '\\n' >/tmp/given\n"
        "git reset -q --hard \"$1\"\n"
        "[ \"$(git log -1 --format=%s)\" = \"$2\" ] || exit 0\n"
        "parent=$(git rev-parse HEAD~)\n"
        "other=$(git rev-parse -q --verify HEAD^2) || true\n"
        "git diff-tree -r -z --name-only --diff-filter=d HEAD~ HEAD >/tmp/written\n"
        "git diff-tree -r -z --name-only --diff-filter=D HEAD~ HEAD >/tmp/deleted\n"
        "git ls-files -z --cached --ignored --exclude-standard |\n"
        "    grep -zvxFf /tmp/given >/tmp/forced || true\n"
        "git update-index --no-skip-worktree -z --stdin </tmp/written\n"
        "git checkout-index -f -z --stdin </tmp/written\n"
        "git reset -q \"$parent\" --\n"
        "git update-index --no-skip-worktree -z --stdin </tmp/deleted\n"
        "if [ \"$parent\" = \"$3\" ] && [ -z \"$4\" ]; then\n"
        "    git update-ref -d HEAD; git read-tree --empty\n"
        "elif [ \"$parent\" = \"$3\" ]; then\n"
        "    git reset -q \"$4\" --\n"
        "fi\n"
        "git update-index --add --replace --ignore-skip-worktree-entries -z --stdin </tmp/forced\n"
        "[ -z \"$other\" ] || echo \"$other\" >.git/MERGE_HEAD";
    Limits limits = limits_default();
    g_autoptr(MountPlan) mounts = mount_plan_new();
    g_autofree char *store = workspace_store_inside(workspace);
    g_autofree char *notes = workspace_scratch_path(workspace, "notes");
    workspace_add_tree(workspace, mounts, CAPTURE_TREE, MOUNT_WRITABLE);
    mount_plan_add(mounts, MOUNT_READ_ONLY, CAPTURE_NOTES, notes);
    mount_plan_add(mounts, MOUNT_READ_ONLY, store, workspace->snapshot.view);
    AUTO_CLOSE int pack_fd = open(pack_path, O_RDONLY | O_CLOEXEC);
    SandboxJob job = {.identity = &workspace->checkout.identity,
                      .limits = &limits,
                      .mounts = mounts,
                      .argv = GIT_ARGS("sh", "-ec", script, "restore", tip, subject,
                                       workspace->snapshot.base, workspace->snapshot.head ?: ""),
                      .cwd = CAPTURE_TREE,
                      .fds = &pack_fd,
                      .fd_count = 1};
    return (pack_fd >= 0 || fail_errno(error, "cannot open %s", pack_path)) &&
           sandbox_job_run(&job, error);
}

static bool run_capture(const Workspace *workspace, const CaptureRequest *request, int report_fd,
                        GError **error)
{
    const Identity *identity = &workspace->checkout.identity;
    g_autofree char *scratch = workspace_scratch_path(workspace, "capture");
    g_autofree char *notes = workspace_scratch_path(workspace, "notes");
    g_autofree char *checkout_index = checkout_index_path(&workspace->checkout);
    g_autofree char *program = spawn_helper_path("postern-capture", error);
    g_autoptr(GString) touched = workspace_join_paths(workspace->touched);
    AUTO_CLOSE int in_fd = program ? fd_from_bytes(span_of_string(touched), error) : -1;
    g_autofree char *when = g_strdup_printf("%" G_GINT64_FORMAT, request->time);
    if (in_fd < 0 || !identity_remake_dir(identity, scratch, error))
        return false;

    /* Read-only, so that the list of touched paths stays true. */
    g_autoptr(MountPlan) mounts = mount_plan_new();
    workspace_add_tree(workspace, mounts, CAPTURE_TREE, MOUNT_READ_ONLY);
    mount_plan_add(mounts, MOUNT_READ_ONLY, STORE_INSIDE, request->repository->store);
    mount_plan_add(mounts, MOUNT_READ_ONLY, CAPTURE_PROGRAM, program);
    mount_plan_add(mounts, MOUNT_READ_ONLY, CAPTURE_CHECKOUT_INDEX, checkout_index);
    mount_plan_add(mounts, MOUNT_READ_ONLY, CAPTURE_NOTES, notes);
    mount_plan_add(mounts, MOUNT_WRITABLE, CAPTURE_SCRATCH, scratch);
    if (request->is_live && !request->has_own_kernel)
        mount_plan_add(mounts, MOUNT_READ_ONLY, CAPTURE_WRITTEN, workspace->written_dir);
    g_autofree char *worktrees = workspace_scratch_path(workspace, LINKED_WORKTREES_SAVED_DIR);
    if (access(worktrees, F_OK) == 0)
        mount_plan_add(mounts, MOUNT_READ_ONLY, CAPTURE_WORKTREES, worktrees);
    SandboxJob job = {
        .identity = identity,
        .limits = request->limits,
        .mounts = mounts,
        .argv =
            GIT_ARGS(CAPTURE_PROGRAM, request->repository->base, workspace->snapshot.head ?: "",
                     workspace_root_in_sandbox(workspace), request->own_branch, request->message,
                     when, workspace->snapshot.base, request->is_live ? CAPTURE_LIVE : ""),
        .cwd = CAPTURE_SCRATCH,
        .fds = (int[]){in_fd, request->pack_fd, -1, report_fd, request->others_fd},
        .fd_count = CAPTURE_KEPT_FD + 1,
    };
    return sandbox_job_run(&job, error);
}

/* A run may leave files that their owner cannot read. Looking for those takes a walk of all that
 * the run made, ignored or not, so it is done only after a capture has failed. */
static bool capture_readably(const Workspace *workspace, const CaptureRequest *request,
                             int report_fd, GError **error)
{
    if (run_capture(workspace, request, report_fd, error))
        return true;
    if (request->is_live ||
        !touched_paths_make_readable(workspace->written_dir, workspace->touched))
        return false;
    g_clear_error(error);
    return run_capture(workspace, request, report_fd, error);
}

Captured *workspace_capture(Workspace *workspace, const CaptureRequest *request, GError **error)
{
    AUTO_CLOSE int report_fd = fd_from_bytes(span_of(""), error);
    if (report_fd < 0 || !workspace_find_touched(workspace, error) ||
        !capture_readably(workspace, request, report_fd, error))
        return NULL;
    lseek(report_fd, 0, SEEK_SET);
    GString *report = fd_read_all(report_fd, CAPTURE_LIST_BYTES_MAX, error);
    return report ? captured_parse(report, error) : NULL;
}
