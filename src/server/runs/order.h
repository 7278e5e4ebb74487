/* What a worker is told of a run that it has claimed. worker/protocol.h has the members. Of the
 * store, it has only the entries that this run would choose, opened. */
#pragma once

#include "server/server.h"

/* Not within a transaction. */
json_t *order_make(Server *server, Db *db, const json_t *run, GError **error);
