/* Builds the order: the JSON that tells a worker everything it needs for a run that it has just
 * claimed. model/order.h lists the members. The order holds only the stored secrets that
 * this run will use, decrypted, so a worker never sees the rest of the secret store. */
#pragma once

#include "model/order.h"
#include "server/server.h"

/* Returns a new order for `run`, a row of the table runs. Decrypting may call a key management
 * service, so do not call this inside a transaction. */
Order *order_make(Server *server, Db *db, const json_t *run, GError **error);
