/* A temporary bare git repository from which a run's commits are pushed to a remote. It holds only
 * trusted objects: the history that the run was given, what was fetched from the remote, and what
 * the gate has passed. So a push from it cannot carry anything that the gate has not seen.
 * publish/publisher.c pushes with it, and upstreams.c uses it only to read the remote. */
#pragma once

#include "base/git.h"
#include "forge/client.h"
#include "gate/client.h"
#include "model/record.h"
#include "state/approval.h"

/* The remote to push to. */
typedef struct {
    char *url;      /* as git is to use it; it may hold a password */
    char *shown;    /* the URL without any password, for messages and the ledger */
    char *user_dir; /* the user's repository; NULL if the run was on Postern's own clone */
} Destination;

/* Fills in `destination` from the push URL of the remote `name`, such as "origin", in the run's
 * repository. */
bool destination_find(Destination *destination, const RunRepository *repository, const char *name,
                      GError **error);
void destination_clear(Destination *destination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_clear)

typedef struct PushRepo PushRepo;

/* Creates the repository in `dir`, which it makes and the caller removes. Borrows `forge`,
 * `destination` and `record`. */
PushRepo *push_repo_new(const Forge *forge, const Destination *destination, const Record *record,
                        const char *dir, GError **error);
void push_repo_free(PushRepo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PushRepo, push_repo_free)

/* Returns what is needed to run git in the repository. */
const Git *push_repo_git(const PushRepo *repo);

/* Adds `objects_dir`, a git object directory that must be trusted, to the repository's
 * alternates. */
bool push_repo_borrow(PushRepo *repo, const char *objects_dir, GError **error);

/* Lists the remote's branches anew, and fetches its default branch and those in `branches`, a
 * borrowed JSON array of names. */
bool push_repo_read_remote(PushRepo *repo, json_t *branches, GError **error);

/* These two return the commit of a branch on the remote, and the name of its default branch, as
 * push_repo_read_remote() last saw them; or NULL if there is none. `branch` may be NULL. */
const char *push_repo_head(const PushRepo *repo, const char *branch);
const char *push_repo_default_branch(const PushRepo *repo);

/* Whether `commit` is `tip` or an ancestor of it. False if `tip` is NULL, or the repository lacks
 * either. */
bool push_repo_contains(const PushRepo *repo, const char *tip, const char *commit);

/* Returns the messages of the run's commits up to `tip` that the commit `head` does not contain,
 * oldest first. Only the last hundred are returned, and no merges. */
char **push_repo_messages(const PushRepo *repo, const char *tip, const char *head, GError **error);

/* A push for the gate to judge. */
typedef struct {
    const char *base;   /* the head of the branch to merge into; the change is measured from it */
    const char *branch; /* the branch to push to; a commit is not trusted for being on it */
    const char *floor;  /* the newest commit that others have put on that branch, or NULL */
    const char *tip;    /* the commit to push */
    int pack_fd;        /* an untrusted pack with its objects; -1 if the repository has them */
    const GPtrArray *secrets;   /* of Secret: values to look for; may be NULL */
    const Approvals *approvals; /* NULL if nobody is to be asked to approve a protected path */
    const json_t *approved;     /* an array of the paths that are approved already; or NULL */
} Candidate;

/* Has the gate judge all that the tip has and the remote lacks. If it passes, the tip's objects are
 * added to the repository. Any failure becomes the verdict GATE_ERROR. */
void push_repo_judge(const PushRepo *repo, const Candidate *candidate, GateResult *result);

/* Moves `branch` on the remote to `new_id`, but only if it is at `old_id`, or does not exist when
 * that is NULL. Returns the answer of transport_push() in forge/transport.h. */
json_t *push_repo_push(const PushRepo *repo, const char *branch, const char *old_id,
                       const char *new_id, GError **error);
