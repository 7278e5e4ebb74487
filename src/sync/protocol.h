/* The requests about syncing that a supervisor answers (run/monitor/live_sync.h). Clients send them
 * with run_ask(). */
#pragma once

#define SYNC_PROGRAM "postern-sync"
#define SYNC_START "start_sync" /* start SYNC_PROGRAM anew */
#define SYNC_NOTICE "notice"    /* tell the user the "text" */
