/* A run's record, as docs/commands.md describes it. It stays a JSON object in memory, so that a
 * field that a later release wrote survives an update by this one. */
#pragma once

#include "base/json.h"

enum {
    RECORD_FORMAT = 1
};

#define STATUS_RUNNING "running"
#define STATUS_IDLE "idle" /* of a thread */
#define STATUS_FINISHED "finished"
#define STATUS_FAILED "failed"
#define STATUS_INTERRUPTED "interrupted"

/* Running, with no network use and no change. */
json_t *record_new(const char *id);

/* Takes `value`. */
void record_set(json_t *record, const char *key, json_t *value);

/* The time now, as the record writes it. */
json_t *record_now(void);

bool record_status_is(const json_t *record, const char *status);

/* Whether it is a thread that has not been stopped. */
bool record_is_open_thread(const json_t *record);

/* Whether its "gate" says nothing yet. A thread's is brought up to date by whoever looks. */
bool record_is_unsettled(const json_t *record);

/* Sets "network" from the log of decisions. */
void record_add_network(const char *state, json_t *record);

/* In one step; and durably if it names a change set. */
bool record_save(const char *state, const json_t *record, GError **error);

/* Sets "publication" and "approvals", which have files of their own, if there are any. */
void record_add_outside(const char *state, json_t *record);

/* A missing record is an error with the code ENOENT. */
json_t *record_load(const char *state, const char *id, GError **error);

/* The id for what a person typed: an id, the start of just one, or "last". That is the newest run,
 * passing over other repositories' runs when the current one has any. */
char *record_resolve(const char *state, const char *word, GError **error);

/* Whether the run did anything to its repository beside its change. */
bool record_has_other_results(const json_t *record);

/* For a run with no change: a sentence that says so, and says "nothing" only if that is true. */
char *record_explain_no_change(const json_t *record);
