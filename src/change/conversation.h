/* Works on the files of an agent's history (change/agent_history.h), which hold its conversations.
 * A run wrote them, so they are hostile: no symlink is followed, only regular files are opened,
 * their content is only searched, and the work has the limits below.
 *
 * `id` is the run whose history is meant. `preset` is the `spec` of a Preset, and selects that
 * agent's part of the history; NULL selects all of it. */
#pragma once

#include "model/observer.h"
#include "model/record.h"
#include "sandbox/identity.h"

#include <stdint.h>

#define CONVERSATION_SUFFIX ".jsonl" /* of a file that holds one conversation */

enum {
    CONVERSATION_ENTRIES_MAX = 200000,
    CONVERSATION_PATH_BYTES_MAX = 1024,
    CONVERSATION_BYTES_MAX = 1 << 30, /* that are copied, or searched for secrets */
};

/* Whether the name of some file has `session` in it; with "", whether there is any file. */
bool conversation_is_named(const char *state, const char *id, const json_t *preset,
                           const char *session);

/* Whether the content of some file has `session` in it. Reads at most *bytes_left, which counts
 * down. */
bool conversation_mentions(const char *state, const char *id, const json_t *preset,
                           const char *session, uint64_t *bytes_left);

/* Returns the UUID of the last written file whose name is UUID.jsonl, or NULL. */
char *conversation_newest_session(const char *state, const char *id, const json_t *preset);

/* Gives the new run `to_id` a copy of the history, owned by `identity`. The run `id` must have
 * ended. It is no error if that run has no history. */
bool conversation_copy(const char *state, const char *id, const char *to_id,
                       const Identity *identity, GError **error);

/* Call this when the run's last process is dead. Overwrites the values of `secrets` in its history
 * with as many asterisks, and clears the record's `resumable` if the history is empty. If `secrets`
 * is NULL, those that are stored with the run are loaded. Whatever could not be searched is
 * reported to `observer`, and in the record's `warnings`. */
void conversation_close(const char *state, Record *record, const GPtrArray *secrets,
                        const Observer *observer);
