/* Lets `postern credential`, or a worker, cut off a live run's access to the forge (the git host)
 * or replace the run's forge token. The other side is the forge monitor, the part of the supervisor
 * that serves the door.
 *
 * The "bearer" is the random token with which git and gh in the sandbox authenticate to the door.
 * The two sides share three files in the run's scratch directory, which no sandbox sees:
 *
 *   - A file with the bearer's hash, which the door reads for every request. Emptying the file
 *     revokes the bearer at once, whatever the run is busy with.
 *   - A FIFO, which then gets a byte, so that a forge request in progress is stopped.
 *   - A socket. Connecting to it asks the forge monitor to replace the run's forge token. */
#pragma once

#include "base/json.h"
#include "state/state.h"

/* For the forge monitor: stores the bearer's hash. Returns a descriptor from which the door can
 * read it, or -1. */
int control_store_bearer_hash(const Scratch *scratch, const char *hash, GError **error);

/* For the forge monitor: returns a descriptor that becomes readable when the bearer is revoked, or
 * -1. */
int control_watch_bearer(const Scratch *scratch, GError **error);

/* For the forge monitor: returns the listening socket for requests to replace the token, or -1. */
int control_listen(const Scratch *scratch, GError **error);

/* Accepts a connection on any listening socket. Returns a close-on-exec descriptor, or -1. */
int control_accept(int listener);

/* Whether the run's bearer is revoked. Also true of a run that has no bearer, or has ended. */
bool control_is_revoked(const char *state, const char *id);

/* Revokes the run's present bearer. Succeeds if the run has none. */
bool control_revoke_bearer(const char *state, const char *id, GError **error);

/* Revokes the run's present bearer, and every bearer that a thread would get when it resumes. */
bool control_revoke_permanently(const char *state, const char *id, GError **error);

/* Whether control_revoke_permanently() has been called for the run. */
bool control_is_revoked_permanently(const char *state, const char *id);

/* Asks the forge monitor to replace the run's forge token, and waits up to a minute for the answer.
 * The answer's "kind" is that of the new token; it is absent if the bearer is revoked, since the
 * run then gets no new token. */
json_t *control_replace_token(const char *state, const char *id, GError **error);

/* Asks the forge monitor to replace the token, and does not wait. A worker must not wait, because
 * the monitor gets the new token through that same worker. */
void control_prompt_replacement(const char *state, const char *id);
