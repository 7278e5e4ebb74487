/* Keeps each Slack thread up to date with the Postern thread behind it, by queuing messages
 * about its status, answers, approvals and change set. If the channel is set to publish
 * automatically, this also publishes the change set. A background task calls it. It compares
 * database rows with what was last posted, so a server that was down misses nothing. */
#pragma once

#include "server/server.h"

/* Makes one pass over the threads that have new events, each in a transaction of its own. */
void slack_follow_all(Server *server, Db *db);
