/* What Slack leaves behind. Its other rows go with their run, member, channel or app. */
#pragma once

#include "server/server.h"

/* Stops one thread that has slept for the time of retention, since people leave a thread in Slack
 * without ending it. If there is none, it removes old receipts and returns false. */
bool slack_expire_next(Server *server, Db *db);
