/* The server's background tasks, which main.c starts and which each run in POSIX threads of
 * their own. Several servers that share a database may all run them at once. The tasks:
 *
 * - take runs back from workers whose leases have expired;
 * - put an idle Postern thread to sleep when a waiting run needs its place;
 * - ask GitHub whether the runs that its webhooks requested may start;
 * - revoke the GitHub tokens that workers no longer need;
 * - post to Slack;
 * - delete data that is older than the retention period. */
#pragma once

#include "server/server.h"

/* Starts every task. Returns the handle for maintenance_finish(). */
GPtrArray *maintenance_start(Server *server);

/* Waits for the tasks to end, and frees `maintenance`. Call server_stop() first. */
void maintenance_finish(GPtrArray *maintenance);
