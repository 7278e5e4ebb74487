#include "run/harvest.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/tree.h"
#include "run/gate_settings.h"
#include "run/record.h"
#include "run/run_secrets.h"
#include "workspace/change_set.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Capture has its own limits: a tight one for the command must not lose the command's work. */
enum {
    CAPTURE_TIMEOUT_MS = 10 * 60 * 1000,
    LIVE_TRIES = 3, /* files may go while they are read */
};

static int create(const char *path, GError **error)
{
    unlink(path); /* it may have another name */
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        error_set_errno(error, "cannot write %s", path);
    return fd;
}

/* *kept says whether a pack of the change set is now on disk. */
static bool judge(const Harvest *harvest, const json_t *record, int pack_fd, const char *tip,
                  GateResult *result, bool *kept, GError **error)
{
    g_autofree char *gate_dir = scratch_path(harvest->scratch, "gate");
    g_autofree char *clean_path = state_run_path(harvest->state, harvest->scratch->id, RUN_PACK);
    if (!tree_remove(AT_FDCWD, gate_dir, error) || !file_make_dirs(gate_dir, error))
        return false;
    AUTO_CLOSE int clean_fd = create(clean_path, error);
    if (clean_fd < 0)
        return false;

    lseek(pack_fd, 0, SEEK_SET);
    GateRequest request = {.objects_dir = workspace_objects_dir(harvest->workspace),
                           .shallow_file = workspace_shallow_file(harvest->workspace),
                           .base = workspace_base(harvest->workspace),
                           .tip = tip,
                           .pack_fd = pack_fd,
                           .clean_pack_fd = clean_fd,
                           .scratch_dir = gate_dir,
                           .secrets = harvest->secrets};
    gate_settings_judge_asking(json_object_get(record, "gate_settings"), &request,
                               harvest->approvals, result);

    struct stat info;
    if (fsync(clean_fd) < 0 || fstat(clean_fd, &info) < 0)
        return fail_errno(error, "cannot write %s", clean_path);
    *kept = info.st_size > 0;
    return true;
}

static bool capture_at(const Harvest *harvest, gint64 when, int pack_fd, char **tip,
                       unsigned *left_behind, GError **error)
{
    Limits limits = limits_default();
    limits.timeout_ms = CAPTURE_TIMEOUT_MS;
    g_autofree char *message = g_strconcat(CHANGE_SET_LEFTOVER_MESSAGE, harvest->scratch->id, NULL);
    CaptureRequest request = {&limits, message, when, pack_fd, harvest->is_live};
    g_clear_pointer(tip, g_free);
    for (unsigned tries = 1; harvest->is_live && tries < LIVE_TRIES; tries++)
        if (workspace_capture(harvest->workspace, &request, tip, left_behind, NULL))
            return true;
    return workspace_capture(harvest->workspace, &request, tip, left_behind, error);
}

/* A thread that has not changed since the last look has the very same tip. */
static bool capture(const Harvest *harvest, json_t *record, int pack_fd, char **tip,
                    unsigned *left_behind, GError **error)
{
    gint64 before = json_get_integer(record, "tip_time"), now = time(NULL);
    if (before && !capture_at(harvest, before, pack_fd, tip, left_behind, error))
        return false;
    if (before && (!*tip || g_strcmp0(*tip, json_get_string(record, "tip")) == 0))
        return true;
    if (json_object_get(record, "thread"))
        record_set(record, "tip_time", json_integer(now));
    return capture_at(harvest, now, pack_fd, tip, left_behind, error);
}

/* The findings stay, but a refusal could be forced, so that too becomes an error. */
static void withhold_verdict(GateResult *result, const char *id, const GError *missing)
{
    result->verdict = GATE_ERROR;
    record_set(result->report, "verdict", json_string("error"));
    g_autofree char *text = g_strdup_printf(
        "%s\nto take the work unchecked, read it and then: postern diff %s | git apply",
        missing->message, id);
    record_set(result->report, "error", json_text(text));
}

void harvest_run(const Harvest *given, json_t *record)
{
    g_autoptr(GPtrArray) loaded = NULL;
    g_autoptr(GError) missing = NULL;
    Harvest with_secrets = *given;
    if (!given->secrets && run_secrets_load(given->state, record, &loaded, &missing))
        with_secrets.secrets = loaded;
    const Harvest *harvest = &with_secrets;
    const Observer *observer = harvest->observer;
    g_autofree char *pack_path = scratch_path(harvest->scratch, "untrusted.pack");
    g_autofree char *tip = NULL;
    g_autoptr(GError) error = NULL;
    g_auto(GateResult) result = {0};
    bool kept = false;
    unsigned left_behind = 0;

    observer->busy(observer->data, "checking what changed");
    AUTO_CLOSE int pack_fd = create(pack_path, &error);
    if (pack_fd < 0 || !capture(harvest, record, pack_fd, &tip, &left_behind, &error) ||
        (tip && !judge(harvest, record, pack_fd, tip, &result, &kept, &error))) {
        gate_result_clear(&result);
        gate_result_error(&result, error->message);
    } else if (!tip) {
        gate_result_empty(&result);
    }
    observer->busy(observer->data, NULL);
    bool is_unchecked = missing && kept;
    if (is_unchecked)
        withhold_verdict(&result, harvest->scratch->id, missing);

    if (g_strcmp0(tip, json_get_string(record, "tip")) != 0)
        for (const char *const *key = GIT_ARGS("applied", "branch"); *key; key++)
            json_object_del(record, *key);
    record_set(record, "gate", json_incref(result.report));
    record_set(record, "changes", json_incref(result.changes));
    record_set(record, "tip", kept ? json_string(tip) : NULL);
    record_set(record, "left_behind", json_integer(left_behind));
    record_set(record, "secrets_unchecked", json_boolean(is_unchecked));
    json_object_del(record, "kept_files");
    if ((!kept || is_unchecked) && result.verdict != GATE_EMPTY && !harvest->is_live)
        record_set(record, "kept_files", json_text(workspace_written_dir(harvest->workspace)));
}
