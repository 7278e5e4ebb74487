#include "state/full_disk.h"

#include "sandbox/limits/disk_watch.h"
#include "state/record.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    NO_ROOM_BYTES = 64 << 10
};

/* A helper's error arrives as text, and its clean-up may have freed some room by then. */
static bool is_cause(const char *state, const char *cause)
{
    struct statvfs info;
    if (!cause || statvfs(state, &info) < 0)
        return false;
    uint64_t free_bytes = (uint64_t)(geteuid() == 0 ? info.f_bfree : info.f_bavail) * info.f_frsize;
    return (info.f_blocks > 0 && free_bytes < NO_ROOM_BYTES) ||
           (info.f_files > 0 && info.f_favail == 0) || strstr(cause, g_strerror(EDQUOT)) ||
           (free_bytes < DISK_FLOOR_BYTES && strstr(cause, g_strerror(ENOSPC)));
}

static char *describe(const char *state, const char *cause, const char *next)
{
    return g_strdup_printf("the disk that holds %s is full (%.*s)\nfree some space there, and %s",
                           state, (int)strcspn(cause, "\n"), cause, next);
}

bool full_disk_explain(const char *state, const char *id, GError **error)
{
    if (!error || !*error || !is_cause(state, (*error)->message))
        return false;
    g_autofree char *next =
        id ? g_strconcat("then get the run's work, which is kept: postern recover ", id, NULL)
           : g_strdup("try again");
    g_autofree char *cause = (*error)->message;
    (*error)->message = describe(state, cause, next);
    return true;
}

static void explain_member(const char *state, json_t *holder)
{
    const char *cause = json_get_string(holder, "error");
    g_autofree char *text = is_cause(state, cause) ? describe(state, cause, "try again") : NULL;
    if (text)
        record_set(holder, "error", json_text(text));
}

void full_disk_explain_record(const char *state, json_t *record)
{
    if (record_status_is(record, STATUS_FAILED))
        explain_member(state, record);
    explain_member(state, json_object_get(record, "gate"));
}
