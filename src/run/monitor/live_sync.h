/* The supervisor's part in `postern sync` and --live. It starts and ends postern-sync
 * (sync/main.c), which does the work, and passes that program's notices on to the user. */
#pragma once

#include "model/observer.h"
#include "run/monitor/run_service.h"

typedef struct LiveSync LiveSync;

/* Has `service` answer the requests of sync/protocol.h for run `id`. Borrows all it is given. */
LiveSync *live_sync_new(RunService *service, const char *state, const char *id,
                        const Observer *observer);

/* Starts postern-sync, in place of any that is running. The run's record must be saved. */
bool live_sync_start(LiveSync *sync, GError **error);

/* Returns the task that tells the user if postern-sync dies. */
Task live_sync_task(LiveSync *sync);

/* Ends postern-sync, and waits for it to finish its round. Free the service first, so that the
 * program does not wait for an answer. */
void live_sync_free(LiveSync *sync);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LiveSync, live_sync_free)
