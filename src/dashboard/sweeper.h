/* Recovers interrupted runs while the dashboard is open: once at the start, and then whenever a
 * run's supervisor has died. Recovery normally happens at the start of each `postern` command,
 * so without this a killed run would be shown as running until somebody typed one. */
#pragma once

#include "dashboard/local.h"

/* Starts the POSIX thread that watches for such runs. It ends after server_stop(), and the
 * caller must then join it. */
GThread *sweeper_start(Local *local);
