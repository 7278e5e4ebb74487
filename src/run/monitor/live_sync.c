#include "run/monitor/live_sync.h"

#include "base/git.h"
#include "base/spawn.h"
#include "sync/protocol.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

struct LiveSync {
    const char *state;
    const char *id;
    const Observer *observer;
    pid_t latest; /* the postern-sync that has not been told to end, or 0 */
    GArray *pids; /* of pid_t: each one that has not been reaped */
};

static void end_latest(LiveSync *sync)
{
    if (sync->latest > 0)
        kill(sync->latest, SIGTERM);
    sync->latest = 0;
}

static void reap(void *data)
{
    LiveSync *sync = data;
    for (guint i = sync->pids->len; i-- > 0;) {
        int status = 0;
        pid_t pid = g_array_index(sync->pids, pid_t, i);
        if (waitpid(pid, &status, WNOHANG) != pid)
            continue;
        g_array_remove_index_fast(sync->pids, i);
        if (pid == sync->latest && status != 0)
            observer_say(sync->observer, NOTICE_SYNC,
                         "syncing has stopped, because " SYNC_PROGRAM " died; to start it again: "
                         "postern sync --live %s",
                         sync->id);
        if (pid == sync->latest)
            sync->latest = 0;
    }
}

Task live_sync_task(LiveSync *sync)
{
    return (Task){-1, reap, sync};
}

bool live_sync_start(LiveSync *sync, GError **error)
{
    end_latest(sync);
    g_autofree char *program = spawn_helper_path(SYNC_PROGRAM, error);
    /* It runs the user's git, which needs their environment. */
    Spawn spawn = {GIT_ARGS(program, sync->state, sync->id), (const char *const *)environ,
                   .own_group = true, .cleans_up = true};
    pid_t pid = program ? spawn_start(&spawn, error) : -1;
    if (pid < 0)
        return false;
    sync->latest = pid;
    g_array_append_val(sync->pids, pid);
    return true;
}

static json_t *start(void *data, const json_t *request G_GNUC_UNUSED, GError **error)
{
    return live_sync_start(data, error) ? json_pack("{s:s}", "type", "started") : NULL;
}

static json_t *tell(void *data, const json_t *request, GError **error G_GNUC_UNUSED)
{
    const LiveSync *sync = data;
    observer_say(sync->observer, NOTICE_SYNC, "%s", json_get_text(request, "text"));
    return json_pack("{s:s}", "type", "told");
}

LiveSync *live_sync_new(RunService *service, const char *state, const char *id,
                        const Observer *observer)
{
    LiveSync *sync = g_new(LiveSync, 1);
    *sync = (LiveSync){state, id, observer, .pids = g_array_new(FALSE, FALSE, sizeof(pid_t))};
    run_service_on(service, SYNC_START, start, sync);
    run_service_on(service, SYNC_NOTICE, tell, sync);
    return sync;
}

void live_sync_free(LiveSync *sync)
{
    end_latest(sync);
    for (guint i = 0; i < sync->pids->len; i++)
        spawn_wait(g_array_index(sync->pids, pid_t, i));
    g_array_unref(sync->pids);
    g_free(sync);
}
