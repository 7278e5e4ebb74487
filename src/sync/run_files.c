#include "sync/run_files.h"

#include "base/fd.h"
#include "base/file.h"
#include "model/record.h"
#include "sandbox/init/exec_service.h"
#include "sandbox/init/file_service.h"
#include "sandbox/init/socket_service.h"

#include <poll.h>
#include <sys/stat.h>

#define RUN_VERSION_SUFFIX ".run-version"

enum {
    ANSWER_TIMEOUT_MS = 30 * 1000,
    TRIES = 5,                /* for a file that the run is writing */
    TRIES_FOR_THE_RUNS = 100, /* to give the run back an edit of its own */
    RETRY_MS = 10,
    NEW_PERMISSIONS = 0644,
};

/* Sets *cause to the errno value that the sandbox answers with. */
static bool put(const RunFiles *files, const char *path, const FileVersion *now,
                const FileVersion *next, int *cause, GError **error)
{
    Span old = file_version_span(now), new = file_version_span(next);
    FilePut header = {now->mode, next->mode, file_put_digest(old.data, old.len)};
    g_autoptr(GString) request = g_string_new_len((const char *)&header, sizeof header);
    g_string_append_len(request, files->top, (gssize)strlen(files->top) + 1);
    g_string_append_len(request, path, (gssize)strlen(path) + 1);
    g_string_append_len(request, new.data, (gssize) new.len);
    AUTO_CLOSE int fd = fd_from_bytes(span_of_string(request), error);
    if (fd < 0)
        return false;
    int session = files->connection->init_channel;
    guchar answer = 0;
    if (!socket_service_send(session, EXEC_PUT, fd) ||
        poll(&(struct pollfd){session, POLLIN}, 1, ANSWER_TIMEOUT_MS) != 1 ||
        read(session, &answer, 1) != 1)
        return fail(error, "the run's sandbox does not answer; it may have ended, or be out of "
                           "processes");
    *cause = answer;
    return answer != EROFS || fail(error, "the run's work tree is read-only");
}

static bool is_executable(const FileVersion *version)
{
    return S_ISREG(version->mode) && version->mode & S_IXUSR;
}

/* `sides` are as for file_version_merge(). Sets *clean to false on a conflict. */
static bool merge(const RunFiles *files, const FileVersion *const sides[3], FileVersion *next,
                  bool *clean, GError **error)
{
    const FileVersion *before = sides[0], *now = sides[1], *after = sides[2], *whole = NULL;
    if (file_version_same_content(now, before) || file_version_same_content(now, after))
        whole = after;
    else if (file_version_same_content(before, after) && S_ISREG(now->mode))
        whole = now;
    if (whole)
        *next = file_version_share(whole);
    else if (!file_version_merge(files->scratch_dir, sides, next, error))
        return false;
    *clean = whole || next->mode;
    bool keeps_mode = S_ISREG(now->mode) && is_executable(before) == is_executable(after);
    if (S_ISREG(next->mode))
        next->mode =
            S_IFREG | file_version_permissions(S_ISREG(now->mode) ? now->mode : NEW_PERMISSIONS,
                                               is_executable(keeps_mode ? now : after));
    return true;
}

/* One edit that a file in the run is to get. */
typedef struct {
    FileVersion before;
    FileVersion after;
} Edit;

static void edit_clear(Edit *edit)
{
    file_version_clear(&edit->before);
    file_version_clear(&edit->after);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Edit, edit_clear)

/* Sets *cause to 0, or to an errno value that says why the run lacks the edit. After ESTALE, the
 * run has that edit, and `edit` is the run's own, which it wrote to the file that was replaced. */
static bool attempt(const RunFiles *files, const char *path, Edit *edit, int *cause, GError **error)
{
    int tree = files->connection->tree;
    g_auto(FileVersion) now = {0};
    g_auto(FileVersion) next = {0};
    g_autoptr(GError) unread = NULL;
    bool clean = false;
    if (file_version_copy(tree, path, FILE_PUT_BYTES_MAX, &now, &unread) &&
        !merge(files, (const FileVersion *[]){&edit->before, &now, &edit->after}, &next, &clean,
               error))
        return false;
    if (unread)
        *cause = unread->code == ERROR_TOO_LARGE ? EFBIG : unread->code == ENOENT ? EAGAIN : EACCES;
    else if (!clean)
        *cause = EEXIST;
    else if (next.mode == now.mode && file_version_same_content(&next, &now))
        *cause = 0;
    else if (file_version_span(&next).len > FILE_PUT_BYTES_MAX)
        *cause = EFBIG;
    else if (!put(files, path, &now, &next, cause, error))
        return false;
    if (*cause != ESTALE)
        return true;
    edit_clear(edit);
    *edit = (Edit){file_version_share(&now)};
    return file_version_copy(tree, FILE_PUT_OLD_FILE, FILE_PUT_BYTES_MAX, &edit->after, error);
}

static const char *reason_for(int cause)
{
    switch (cause) {
    case 0:
        return NULL;
    case EAGAIN:
        return WAITS_BUSY;
    case EFBIG:
        return WAITS_LARGE;
    case EEXIST:
    case ENOTDIR:
    case ELOOP:
        return WAITS_CONFLICT;
    default:
        return WAITS_UNWRITABLE;
    }
}

bool run_files_merge(const RunFiles *files, const char *path, const FileVersion *before,
                     const FileVersion *after, const char **waits, GError **error)
{
    g_auto(Edit) edit = {file_version_share(before), file_version_share(after)};
    bool is_the_runs = false;
    int cause = EAGAIN;
    for (unsigned tries = 0;
         (cause == EAGAIN || cause == ESTALE) && tries < (is_the_runs ? TRIES_FOR_THE_RUNS : TRIES);
         tries++) {
        g_usleep(tries ? RETRY_MS * 1000L : 0);
        if (!attempt(files, path, &edit, &cause, error))
            return false;
        is_the_runs |= cause == ESTALE;
    }
    *waits = reason_for(cause);
    if (!is_the_runs || cause == 0)
        return true;
    /* The two conflict, and neither may be lost. */
    g_autofree char *beside = g_strconcat(path, RUN_VERSION_SUFFIX, NULL);
    *waits = NULL;
    return put(files, beside, &(FileVersion){0}, &edit.after, &cause, error);
}

bool run_files_replace(const RunFiles *files, const char *path, const FileVersion *version,
                       const char **waits, GError **error)
{
    g_auto(FileVersion) now = {0};
    g_autofree char *kept = g_build_filename(files->kept_dir, path, NULL);
    g_autofree char *dir = g_path_get_dirname(kept);
    return file_version_copy(files->connection->tree, path, FILE_PUT_BYTES_MAX, &now, error) &&
           (!now.mode || (file_make_dirs(dir, error) &&
                          file_replace(kept, file_version_span(&now), true, error))) &&
           run_files_merge(files, path, &now, version, waits, error);
}
