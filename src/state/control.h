/* How `postern credential` reaches a live run: three files in the run's scratch directory.
 *
 * One holds the hash of the bearer, and the door reads it for every request. To empty it is to
 * revoke the bearer, at once and whatever the run is busy with. A FIFO
 * then gets a byte, which ends the errand at hand. The third is a socket, and to
 * connect to it is to ask the clerk to replace the run's token. */
#pragma once

#include "base/json.h"
#include "state/state.h"

/* For the clerk. Each returns a descriptor, or -1. */
int control_keep_bearer(const Scratch *scratch, const char *hash, GError **error);
int control_watch_bearer(const Scratch *scratch, GError **error); /* readable once it is revoked */
int control_listen(const Scratch *scratch, GError **error);
int control_accept(int listener);

/* Also true of a run that has no bearer, or has ended. */
bool control_is_revoked(const char *state, const char *id);
bool control_revoke_bearer(const char *state, const char *id, GError **error);

/* The same for each bearer that a thread will get when it wakes. */
bool control_revoke_for_good(const char *state, const char *id, GError **error);
bool control_is_revoked_for_good(const char *state, const char *id);

/* Waits for the clerk's {"kind"}, which is absent once the bearer is revoked. */
json_t *control_replace_token(const char *state, const char *id, GError **error);

/* The same with no wait, for a worker, which must itself pass on the clerk's request. */
void control_prompt_replacement(const char *state, const char *id);
