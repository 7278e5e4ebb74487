/* Lets an operation of a run, such as a push, wait until a person approves or denies it. The
 * supervisor opens a request and polls for the decision, which `postern approve` or a worker stores
 * from another process.
 *
 * A request and its decision are two files in runs/ID/approvals, which no sandbox sees. A decision
 * is stored with link(2), which never overwrites, so of an approval, a denial and the expiry only
 * the first counts.
 *
 * An approval covers only the one operation that is waiting, whose input is held meanwhile. It is
 * stored with that input's digest, and is never reused for another operation. */
#pragma once

#include "model/observer.h"
#include "policy/config/config.h"

enum {
    APPROVALS_MAX = 1000, /* for one run */
    APPROVAL_POLL_MS = 100,
};

/* What is needed to open requests for one run. */
typedef struct {
    const char *state;        /* the state directory */
    const char *run;          /* the run's id */
    uint64_t timeout_ms;      /* how long a request waits before it expires */
    const GPtrArray *secrets; /* of Secret: values to hide in what is stored; may be NULL */
    const Observer *observer; /* is told of each new request */
} Approvals;

/* Fills in an Approvals, with the timeout from `config`. The result borrows the other arguments. */
Approvals approvals_for(const char *state, const char *run, const Config *config,
                        const GPtrArray *secrets, const Observer *observer);

/* One request that is waiting for its decision. */
typedef struct Approval Approval;

/* Stores a request and tells the user about it. `request` is borrowed, and has "kind", "what" (the
 * operation, in one line) and optionally "input" (the data for the person to review). If "input" is
 * only a part of the data, "bytes" and "digest" give the size and SHA-256 of the whole. */
Approval *approval_open(const Approvals *approvals, const json_t *request, GError **error);

/* Checks for a decision without blocking, and returns false while there is none. Once it returns
 * true, the request was approved if *error is unset; otherwise the code is ERROR_DENIED. */
bool approval_is_decided(Approval *approval, GError **error);

/* Frees `approval`, and withdraws the request if nobody has decided it yet. */
void approval_free(Approval *approval);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Approval, approval_free)

/* Opens a request, as approval_open() does, and blocks until it is decided. Returns true if it was
 * approved; a denial or an expiry has the code ERROR_DENIED. The wait fails early if `stop_fd`
 * becomes readable; pass 0 for no such descriptor. */
bool approval_await(const Approvals *approvals, const char *kind, const char *what,
                    const char *input, int stop_fd, GError **error);

/* Returns an array of the run's requests, oldest first. Each has an "id" of the form RUN-NUMBER. A
 * decided one also has "outcome" (approved, denied, expired or withdrawn), "by" and "decided" (the
 * time). */
json_t *approval_list(const char *state, const char *run);

/* Returns one member of that array, counted from 1, or NULL if there is none of that number. */
json_t *approval_read(const char *state, const char *run, guint64 number);

/* Approves or denies the request `id`, and returns it in the form of approval_list(). `who` names
 * the person who decided; NULL stands for this process's account. Fails if the request is no longer
 * waiting. */
json_t *approval_decide(const char *state, const char *id, bool approved, const char *who,
                        GError **error);
