/* What a run has done, or was about to do, outside this machine: the record's "publication".
 *
 * It has a file of its own, which is on disk before each outside effect. So an entry whose
 * "outcome" is unknown may or may not have taken effect, and no effect is without an entry. */
#pragma once

#include "base/json.h"
#include "model/effect.h"

enum {
    LEDGER_ENTRIES_MAX = 200 /* pushes, and as many writes, for one run */
};

/* {"wanted", "pushes": [], "pull_request", "writes": []}; the lists alone if there is no file. */
json_t *ledger_load(const char *state, const char *id, GError **error);
bool ledger_save(const char *state, const char *id, const json_t *ledger, GError **error);

/* To be held from a load until the last save. It does not wait. */
int ledger_lock(const char *state, const char *id, GError **error);

/* Appends `entry`, which it takes, with the time and the outcome unknown. Returns it, borrowed. A
 * full list is an error. */
json_t *ledger_add(json_t *ledger, const char *list, json_t *entry, GError **error);
