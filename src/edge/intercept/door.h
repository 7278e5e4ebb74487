/* The state that all of a run's requests to the door share. door_call.h explains how the door
 * serves one request. Two tokens are involved:
 *
 * - The bearer is what git and gh in the sandbox show to the door. It opens nothing else, the edge
 *   knows only its hash, and the supervisor can revoke it at any time.
 * - The read token is a real token for the forge (the git host), which the edge adds to reads. The
 *   sandbox never sees it. The edge asks the supervisor for it on first use, so a run that leaves
 *   the forge alone costs nothing. */
#pragma once

#include "base/scrub.h"
#include "edge/intercept/forge_requests.h"
#include "policy/forge/access.h"

/* A read token, in the forms in which the edge uses it. */
typedef struct {
    Secret *git_field; /* the value of Authorization for git */
    Secret *api_field; /* the value of Authorization for the API */
    Scrub *scrub;      /* hides the token in responses */
} DoorToken;

typedef struct Door {
    Access *access;                /* what the run may do at the door */
    ForgeRequests *forge_requests; /* NULL if the run has no access to any repository */
    const DoorToken *token;        /* the current read token, or NULL */
    GPtrArray *tokens;  /* every read token so far, since a request may still use an old one */
    GPtrArray *covered; /* of Remote: the repositories that `token` is valid for */
    char *problem;      /* why there is no token, or NULL */
    gint64 stale_us;    /* the wall-clock time from which a new token is asked for */
    gint64 heeds_rejection_us; /* before this monotonic time, a 401 is ignored */
    bool rejected;             /* the forge has answered `token` with 401 */
    bool asking;               /* a token has been asked for and has not come yet */
    GQueue waiting;            /* of DoorWait */
} Door;

/* Sets proxy->door. `settings` is the result of access_to_json(). */
bool door_init(Proxy *proxy, json_t *settings, GError **error);

/* Whether `hash` is the hash of this run's bearer, and the bearer has not been revoked. */
bool door_admits(const char *hash);

/* Whether the supervisor has revoked the run's bearer. */
bool door_is_revoked(void);

/* A request that waits for the read token. The caller sets `ready` and `owner`, and zeroes the
 * rest. */
typedef struct {
    void (*ready)(void *owner);
    void *owner;
    GList waiting;
} DoorWait;

/* Calls wait->ready once door->token is up to date, which may be before this returns. The token can
 * still be NULL then, with the reason in door->problem. */
void door_await_token(Door *door, DoorWait *wait);

/* Ensures that wait->ready is not called. Harmless if `wait` is not waiting. */
void door_cancel_wait(Door *door, DoorWait *wait);

/* Reports that the forge answered `token` with 401, so that the next request asks for a new one. A
 * run can provoke a 401 at will, so this has an effect at most once a minute. */
void door_note_rejection(Door *door, const DoorToken *token);
