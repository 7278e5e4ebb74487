/* Subscriptions on a server. A brokered one's refresh token never leaves it. */
#pragma once

#include "server/server.h"

/* The connection that the run's request names, as policy/agents/login.h has it. */
json_t *logins_for_run(Server *server, Db *db, const json_t *run, GError **error);

/* {"value", "expires"} of an access token other than `held`. One server at a time refreshes it. */
json_t *logins_renew(Server *server, Db *db, const json_t *run, const char *held, GError **error);
