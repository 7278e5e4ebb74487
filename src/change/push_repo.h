/* The git directory from which a run's commits go to a remote. It borrows the run's base, and holds
 * what was fetched from the remote and what the gate has passed. Nothing else gets in. */
#pragma once

#include "base/git.h"
#include "forge/client.h"
#include "gate/client.h"
#include "model/record.h"
#include "state/approval.h"

typedef struct {
    char *url;      /* as git is to use it; it may hold a password */
    char *shown;    /* without one */
    char *user_dir; /* the user's repository, or NULL for a mirror */
} Destination;

/* The push URL of the remote `name` of the record's "repository". */
bool destination_find(Destination *destination, const RunRepository *repository, const char *name,
                      GError **error);
void destination_clear(Destination *destination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_clear)

typedef struct PushRepo PushRepo;

/* Borrows the first three. `dir` is made; the caller removes it. */
PushRepo *push_repo_new(const Forge *forge, const Destination *destination, const Record *record,
                        const char *dir, GError **error);
void push_repo_free(PushRepo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PushRepo, push_repo_free)

const Git *push_repo_git(const PushRepo *repo);

/* Lets it read a trusted object directory as well. */
bool push_repo_borrow(PushRepo *repo, const char *objects_dir, GError **error);

/* Reads the remote anew, and fetches its default branch and `branches`, which is borrowed. */
bool push_repo_survey(PushRepo *repo, json_t *branches, GError **error);

/* As of the last survey; NULL if there is none. */
const char *push_repo_head(const PushRepo *repo, const char *branch);
const char *push_repo_default_branch(const PushRepo *repo);

/* Whether `commit` is `tip` or comes before it. False if either is absent. */
bool push_repo_contains(const PushRepo *repo, const char *tip, const char *commit);

/* Those of the run's last hundred commits that `head` lacks, oldest first. */
char **push_repo_messages(const PushRepo *repo, const char *tip, const char *head, GError **error);

typedef struct {
    const char *base;   /* a head of the remote, from which the change as a whole is measured */
    const char *branch; /* where the tip is to go; its head vouches for nothing */
    const char *floor;  /* what others have put on that branch, or NULL */
    const char *tip;
    int pack_fd; /* untrusted; or -1 if the stage has the tip */
    const GPtrArray *secrets;
    const Approvals *approvals; /* or NULL */
    const json_t *approved;     /* paths that have been, for this change; or NULL */
} Candidate;

/* Judges all that the tip has and the remote lacks. If it passes, the stage then has the tip. */
void push_repo_judge(const PushRepo *repo, const Candidate *candidate, GateResult *result);

/* postern-forge's "push". */
json_t *push_repo_push(const PushRepo *repo, const char *branch, const char *old_id,
                       const char *new_id, GError **error);
