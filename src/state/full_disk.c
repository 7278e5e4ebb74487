#include "state/full_disk.h"

#include "sandbox/limits/disk_watch.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    NO_ROOM_BYTES = 64 << 10
};

/* Whether a full disk explains a failure with this error code. The clean-up after the failure may
 * have freed some room already, so the code counts as well as the free space. */
static bool is_cause(const char *state, int code)
{
    struct statvfs info;
    if (statvfs(state, &info) < 0)
        return false;
    uint64_t free_bytes = (uint64_t)(geteuid() == 0 ? info.f_bfree : info.f_bavail) * info.f_frsize;
    return (info.f_blocks > 0 && free_bytes < NO_ROOM_BYTES) ||
           (info.f_files > 0 && info.f_favail == 0) || code == EDQUOT ||
           (free_bytes < DISK_FLOOR_BYTES && code == ENOSPC);
}

static char *describe(const char *state, const char *cause, const char *next)
{
    return g_strdup_printf("the disk that holds %s is full (%.*s)\nfree some space there, and %s",
                           state, (int)strcspn(cause, "\n"), cause, next);
}

bool full_disk_explain(const char *state, const char *id, GError **error)
{
    if (!error || !*error || !is_cause(state, (*error)->code))
        return false;
    g_autofree char *next =
        id ? g_strconcat("then get the run's work, which is kept: postern recover ", id, NULL)
           : g_strdup("try again");
    g_autofree char *cause = (*error)->message;
    (*error)->message = describe(state, cause, next);
    return true;
}
