/* A change goes into a workspace, and comes out of it, by way of a sandbox. */
#include "base/fd.h"
#include "base/spawn.h"
#include "sandbox/job.h"
#include "workspace/capture.h"
#include "workspace/survey.h"
#include "workspace/workspace_fields.h"

#include <fcntl.h>

bool workspace_restore(const Workspace *workspace, const char *pack_path, const char *tip,
                       const char *subject, GError **error)
{
    /* The undone commit's edits must stay where capture finds them: in the work tree even outside a
     * sparse checkout, staged if the ignore rules match them, and under no path that is withheld.
     */
    static const char script[] =
        "git index-pack --stdin\n"
        "xargs -0r -a " CAPTURE_NOTES "/" CAPTURE_NOTE_INCLUDED
        " git --literal-pathspecs diff-tree -r --name-only HEAD \"$1\" -- >/tmp/withheld\n"
        "if read -r path </tmp/withheld; then\n"
        "    printf 'this run would drop %s from it, since --include or the setup has that path; "
        "go without, or apply the change first' \"$path\" >&2\n"
        "    exit 1\n"
        "fi\n"
        "git reset -q --hard \"$1\"\n"
        "[ \"$(git log -1 --format=%s)\" = \"$2\" ] || exit 0\n"
        "if git rev-parse -q --verify HEAD^2; then exit 0; fi\n"
        "git diff-tree -r -z --name-only --diff-filter=d HEAD~ HEAD >.git/written\n"
        "git diff-tree -r -z --name-only --diff-filter=D HEAD~ HEAD >.git/deleted\n"
        "git ls-files -z --cached --ignored --exclude-standard >.git/forced\n"
        "git update-index --no-skip-worktree -z --stdin <.git/written\n"
        "git checkout-index -f -z --stdin <.git/written\n"
        "git reset -q HEAD~\n"
        "git update-index --no-skip-worktree -z --stdin <.git/deleted\n"
        "git update-index --add --replace --ignore-skip-worktree-entries -z --stdin <.git/forced\n"
        "rm .git/written .git/deleted .git/forced";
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
                      .argv = GIT_ARGS("sh", "-ec", script, "restore", tip, subject),
                      .cwd = CAPTURE_TREE,
                      .fds = &pack_fd,
                      .fd_count = 1};
    return (pack_fd >= 0 || fail_errno(error, "cannot open %s", pack_path)) &&
           sandbox_job_run(&job, error);
}

static bool run_capture(const Workspace *workspace, const CaptureRequest *request, int tip_fd,
                        int left_fd, GError **error)
{
    const Identity *identity = &workspace->checkout.identity;
    g_autofree char *scratch = workspace_scratch_path(workspace, "capture");
    g_autofree char *notes = workspace_scratch_path(workspace, "notes");
    g_autofree char *manifest = checkout_index_path(&workspace->checkout);
    g_autofree char *program = spawn_helper_path("postern-capture", error);
    g_autoptr(GString) touched = workspace_join_paths(workspace->touched);
    AUTO_CLOSE int in_fd = program ? fd_from_bytes(span_of_string(touched), error) : -1;
    g_autofree char *when = g_strdup_printf("%" G_GINT64_FORMAT, request->time);
    if (in_fd < 0 || !identity_remake_dir(identity, scratch, error))
        return false;

    /* Read-only, so that it stays as the survey found it. */
    g_autoptr(MountPlan) mounts = mount_plan_new();
    workspace_add_tree(workspace, mounts, CAPTURE_TREE, MOUNT_READ_ONLY);
    mount_plan_add(mounts, MOUNT_READ_ONLY, STORE_INSIDE, workspace->snapshot.view);
    mount_plan_add(mounts, MOUNT_READ_ONLY, CAPTURE_PROGRAM, program);
    mount_plan_add(mounts, MOUNT_READ_ONLY, CAPTURE_MANIFEST, manifest);
    mount_plan_add(mounts, MOUNT_READ_ONLY, CAPTURE_NOTES, notes);
    mount_plan_add(mounts, MOUNT_WRITABLE, CAPTURE_SCRATCH, scratch);
    SandboxJob job = {
        .identity = identity,
        .limits = request->limits,
        .mounts = mounts,
        .argv = GIT_ARGS(CAPTURE_PROGRAM, workspace->snapshot.base, request->message, when),
        .cwd = CAPTURE_SCRATCH,
        .fds = (int[]){in_fd, request->pack_fd, -1, tip_fd, left_fd},
        .fd_count = CAPTURE_LEFT_FD + 1,
    };
    return sandbox_job_run(&job, error);
}

bool workspace_capture(Workspace *workspace, const CaptureRequest *request, char **tip,
                       unsigned *left_behind, GError **error)
{
    *tip = NULL;
    AUTO_CLOSE int tip_fd = fd_from_bytes(span_of(""), error);
    AUTO_CLOSE int left_fd = tip_fd < 0 ? -1 : fd_from_bytes(span_of(""), error);
    if (left_fd < 0 || !workspace_survey(workspace, error))
        return false;
    /* A run may have left files that cannot be read. Looking for that costs a walk of all that
     * it made, ignored or not, so it waits until there is a failure to explain. */
    if (!run_capture(workspace, request, tip_fd, left_fd, error)) {
        if (request->is_live || !survey_make_readable(workspace->written_dir, workspace->touched))
            return false;
        g_clear_error(error);
        if (!run_capture(workspace, request, tip_fd, left_fd, error))
            return false;
    }
    char count[8] = "";
    *left_behind = pread(left_fd, count, sizeof count - 1, 0) > 0
                       ? (unsigned)g_ascii_strtoull(count, NULL, 10)
                       : 0;
    char id[ID_TEXT_SIZE];
    ssize_t size = pread(tip_fd, id, sizeof id, 0);
    if (size < 0 || (size > 0 && !git_is_object_id((Span){id, (size_t)size})))
        return fail(error, "capture did not name a commit");
    *tip = size > 0 ? g_strndup(id, (size_t)size) : NULL;
    return true;
}
