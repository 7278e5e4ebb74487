/* Moves one branch of one remote to commits that the gate has passed. The door's pushes and a
 * finished run's change set both go this way.
 *
 * The remote is read first, which settles whatever an earlier attempt left unknown. The intent is
 * stored, and then postern-forge pushes with the head that was read as a lease. So an attempt can
 * be cut off anywhere and made again. */
#pragma once

#include "change/push_repo.h"
#include "model/record.h"

typedef struct {
    const char *state;
    const Record *record;
    const Forge *forge;
    const GPtrArray *secrets; /* or NULL */
    const char *remote;       /* its name in the user's repository */
    const char *branch;
    const char *base;           /* the branch that it is to be merged into; NULL to choose */
    const char *dir;            /* for the stage */
    const Approvals *approvals; /* or NULL */
    bool asks;                  /* each push waits for one */
    /* Asked just before each push, unless it is NULL. */
    bool (*is_allowed)(void *data, GError **error);
    void *data;
} PublisherOptions;

typedef struct {
    PublisherOptions options;
    Destination destination;
    PushRepo *repo;
    json_t *ledger;
    char *base; /* once the remote has been read */
    gint64 fresh_until_us;
} Publisher;

/* Borrows what the options point to. One run has one at a time. */
Publisher *publisher_new(const PublisherOptions *options, GError **error);
void publisher_free(Publisher *publisher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Publisher, publisher_free)

/* Reads the remote, and checks that the branch may be written. */
bool publisher_survey(Publisher *publisher, GError **error);

typedef struct {
    const char *tip;
    int pack_fd;    /* as in Candidate */
    bool from_door; /* then the branch must be at `old_id`, or absent if that is NULL */
    const char *old_id;
    const char *change_set; /* the record's "tip", from which this one was made; or NULL */
    const char *from;       /* that change set's; what it reaches is not the run's to sign */
} Push;

/* True if the remote has accepted the tip, now or before. Unless it is from the door, it is signed
 * once the gate has passed it; see change/commits/signing.h. The error has the code
 * ERROR_REFUSED if the gate refused it, and *report is then the gate's, borrowed from the ledger;
 * and ERROR_CONFLICT if the remote or the lease rejected it. */
bool publisher_push(Publisher *publisher, const Push *push, const json_t **report, GError **error);

/* The ledger's entry for the newest push that the branch took, or NULL. After a survey. */
const json_t *publisher_last_accepted(const Publisher *publisher);

bool publisher_save(const Publisher *publisher, GError **error);
