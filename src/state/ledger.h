/* A run's ledger lists what the run has done, or was about to do, outside this machine: pushes, its
 * pull request and other writes to the forge (the git host). It is runs/ID/publication.json, and
 * the record's `publication` is a copy of it.
 *
 * Callers save an entry before they attempt its effect. So no effect is without an entry, and an
 * entry whose "outcome" is unknown may or may not have taken effect. model/effect.h has the
 * outcomes. */
#pragma once

#include "base/json.h"
#include "model/effect.h"

enum {
    LEDGER_ENTRIES_MAX = 200 /* for each of the two lists */
};

/* Returns the ledger. It always has the lists "pushes" and "writes", which are empty if there is no
 * file yet. It may have "pull_request", a single entry, and "wanted", the options that
 * publish/publication.h describes. */
json_t *ledger_load(const char *state, const char *id, GError **error);

/* Replaces the file in one step. The ledger is on disk on return. */
bool ledger_save(const char *state, const char *id, const json_t *ledger, GError **error);

/* Takes the lock to hold from ledger_load() until the last ledger_save(). Returns a descriptor,
 * which the caller closes to unlock, or -1. Fails at once if another process has the lock. */
int ledger_lock(const char *state, const char *id, GError **error);

/* Appends `entry` to the list "pushes" or "writes", in memory, with the present time and the
 * outcome unknown. Takes `entry`, and returns it borrowed. Fails if the list is full. */
json_t *ledger_add(json_t *ledger, const char *list, json_t *entry, GError **error);
