/* Cleans up after the Slack integration, as a background task: threads that people have
 * abandoned, and the receipts with which repeated Slack requests are recognized. The
 * integration's other rows are deleted along with their run, member, channel or app. */
#pragma once

#include "server/server.h"

/* Stops one thread that has been idle for the whole retention period, since people leave a Slack
 * thread without ending it, and returns true. If there is no such thread, deletes old receipts
 * and returns false. */
bool slack_expire_next(Server *server, Db *db);
