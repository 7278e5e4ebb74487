/* What the door's requests share: the bearer that opens it, and the read token that they go out
 * with. The token is asked for on first use, so a run that leaves the forge alone costs nothing. */
#pragma once

#include "base/scrub.h"
#include "edge/intercept/forge_requests.h"
#include "policy/forge/access.h"

typedef struct {
    Secret *git_field; /* the values for Authorization */
    Secret *api_field;
    Scrub *scrub;
} DoorToken;

typedef struct Door {
    Access *access;
    ForgeRequests *forge_requests; /* NULL if the run has no identity */
    const DoorToken *token;        /* or NULL */
    GPtrArray *tokens;  /* every token of the run, since a request may still use an older one */
    GPtrArray *covered; /* of Remote: those that it is for */
    char *problem;      /* why there is none, or NULL */
    gint64 stale_us;    /* from this time of day on, it is asked for again */
    gint64 heeds_rejection_us;
    bool rejected;
    bool asking;
    GQueue waiting; /* of DoorWait */
} Door;

/* Sets proxy->door, from what access_to_json() gave. */
bool door_init(Proxy *proxy, json_t *settings, GError **error);

/* Whether this is the hash of the run's bearer, and that has not been revoked. */
bool door_admits(const char *hash);
bool door_is_revoked(void);

/* Starts zeroed, but for the two fields at the top. */
typedef struct {
    void (*ready)(void *owner);
    void *owner;
    GList waiting;
} DoorWait;

/* `ready` is called once the token is as fresh as it will get, which may be at once. */
void door_await_token(Door *door, DoorWait *wait);
void door_cancel_wait(Door *door, DoorWait *wait);

/* The forge has answered this token with 401. */
void door_note_rejection(Door *door, const DoorToken *token);
