/* Keeps each Slack thread up to date with its thread on the server, and publishes for those whose
 * channel says so. It goes by the rows as they are, so a server that was down misses nothing. */
#pragma once

#include "server/server.h"

/* One pass over those that have news, each in a transaction of its own. */
void slack_follow_all(Server *server, Db *db);
