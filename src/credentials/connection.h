/* A connection is a user's stored login to an agent's subscription, as `postern connection add`
 * makes it. This module keeps connections as entries of the encrypted secret store, which `vault`
 * names. A connection is a JSON object that holds real tokens; policy/agents/login.h has its
 * format. */
#pragma once

#include "base/meanwhile.h"
#include "vault/client.h"

enum {
    CONNECTION_BYTES_MAX = 256 * 1024
};

/* Takes the lock under which every change to a connection must be made. Waits for up to a minute,
 * or until the callback `meanwhile`, which may be NULL, returns false. Returns a descriptor, which
 * the caller closes to unlock, or -1. */
int connection_lock(const char *state, const Meanwhile *meanwhile, GError **error);

/* Returns the connection called `name`. If there is none, the error has the code
 * ERROR_NOT_FOUND. */
json_t *connection_load(const Vault *vault, const char *name, GError **error);

/* Adds or replaces the connection in one step. It is on disk on return. */
bool connection_save(const Vault *vault, const json_t *connection, GError **error);

bool connection_remove(const Vault *vault, const char *name, GError **error);

/* Returns an array with the "name", "agent" and "mode" of each connection, and no tokens. */
json_t *connection_list(const Vault *vault, GError **error);
