/* Moves one branch of one remote to commits that the gate has passed. Both kinds of push go this
 * way: a `git push` that a live run makes through the door, and the publishing of a finished run's
 * change set. The commits are untrusted until the gate has passed them.
 *
 * Each push is entered in the run's ledger (state/ledger.h) before it is sent, so an attempt can be
 * cut off at any point and made again. publisher.c explains how. */
#pragma once

#include "change/push_repo.h"
#include "model/record.h"

typedef struct {
    const char *state; /* the state directory */
    const Record *record;
    const Forge *forge;
    const GPtrArray *secrets; /* of Secret: values for the gate to look for; or NULL */
    const char *remote;       /* the remote's name in the user's repository */
    const char *branch;       /* the branch to push to */
    const char *base; /* the branch that `branch` is to be merged into; NULL to choose one */
    const char *dir;  /* a temporary directory for the PushRepo; the caller removes it */
    const Approvals *approvals; /* NULL if nobody can be asked for an approval */
    bool asks;                  /* whether every push waits for an approval */
    /* Called with `data` just before each push is sent, and can forbid it. May be NULL. */
    bool (*is_allowed)(void *data, GError **error);
    void *data;
} PublisherOptions;

typedef struct {
    PublisherOptions options;
    Destination destination;
    PushRepo *repo;
    json_t *ledger;        /* the run's ledger, as last loaded */
    char *base;            /* the branch to merge into, once the remote has been read */
    gint64 fresh_until_us; /* until this monotonic time, a push need not read the remote again */
} Publisher;

/* Finds the remote's URL, and does not contact it yet. Borrows what the options point to. A run may
 * have only one publisher at a time. */
Publisher *publisher_new(const PublisherOptions *options, GError **error);
void publisher_free(Publisher *publisher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Publisher, publisher_free)

/* Loads the ledger, reads the remote's branches, and checks that the branch may be written. */
bool publisher_read_remote(Publisher *publisher, GError **error);

typedef struct {
    const char *tip; /* the commit to move the branch to */
    int pack_fd;     /* an untrusted pack with its objects; -1 if the PushRepo has them */
    bool from_door;  /* the run is pushing for itself; false when its change set is published */
    /* With `from_door`, the commit that the branch must be at; NULL if it must not exist. */
    const char *old_id;
    const char *change_set; /* the record's `tip`, if this push's `tip` was made from it; or NULL */
    /* The record's `from`. The commits that it contains are not the run's, and are not signed. */
    const char *from;
} Push;

/* Has the gate judge the push, and sends it. Returns true if the remote has accepted the tip, now
 * or in an earlier attempt. A change set's commits are signed after the gate has passed them, if
 * the user's git config asks for that (change/commits/signing.h).
 *
 * The error has the code ERROR_REFUSED if the gate refused, and *report is then the gate's report,
 * borrowed from the ledger. It has ERROR_CONFLICT if the remote rejected the push, or if commits on
 * the branch would be lost. */
bool publisher_push(Publisher *publisher, const Push *push, const json_t **report, GError **error);

/* Returns the ledger's entry for the newest push to this branch that the remote accepted, or NULL.
 * Call publisher_read_remote() first. */
const json_t *publisher_last_accepted(const Publisher *publisher);

/* Writes `publisher->ledger` to disk. */
bool publisher_save(const Publisher *publisher, GError **error);
