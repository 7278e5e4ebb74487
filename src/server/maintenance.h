/* What a server does unasked, each in threads of its own: it takes back leases that have run out,
 * has idle threads make way, admits runs, revokes tokens, writes to Slack, and removes what is
 * past its time. Any number of servers may. */
#pragma once

#include "server/server.h"

GPtrArray *maintenance_start(Server *server);

/* Once the server is stopping. */
void maintenance_finish(GPtrArray *maintenance);
