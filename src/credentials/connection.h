/* Subscription connections, which are entries of the secret store. policy/agents/login.h has the
 * format.
 */
#pragma once

#include "base/meanwhile.h"
#include "vault/client.h"

enum {
    CONNECTION_BYTES_MAX = 256 * 1024
};

/* Every change is made under this lock, which is held until the descriptor is closed. It is waited
 * for, up to a minute, or until `meanwhile` objects. -1 on failure. */
int connection_lock(const char *state, const Meanwhile *meanwhile, GError **error);

/* A missing one is an error with the code ERROR_NOT_FOUND. */
json_t *connection_load(const Vault *vault, const char *name, GError **error);

/* In one step, and on disk on return. */
bool connection_save(const Vault *vault, const json_t *connection, GError **error);

bool connection_remove(const Vault *vault, const char *name, GError **error);

/* [{"name", "agent", "mode"}] */
json_t *connection_list(const Vault *vault, GError **error);
