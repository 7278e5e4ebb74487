/* An operation that waits for a person. It is two files in runs/ID/approvals, which no sandbox
 * sees: the request, and the decision. The decision is made by a link, so of an approval, a denial
 * and the expiry only the first counts.
 *
 * An approval belongs to the one operation that is waiting, whose input is held meanwhile. It is
 * stored with that input's digest, and nothing ever looks one up for another operation. */
#pragma once

#include "model/observer.h"
#include "policy/config/config.h"

enum {
    APPROVALS_MAX = 1000, /* for one run */
    APPROVAL_POLL_MS = 100,
};

typedef struct {
    const char *state;
    const char *run;
    uint64_t timeout_ms;
    const GPtrArray *secrets; /* kept out of what is stored */
    const Observer *observer;
} Approvals;

/* Borrows its arguments. `secrets` may be NULL. */
Approvals approvals_for(const char *state, const char *run, const Config *config,
                        const GPtrArray *secrets, const Observer *observer);

typedef struct Approval Approval;

/* `request` has "kind", "what", and perhaps "input" with its "bytes" and "digest", if `input` is
 * not all of it. It is borrowed. */
Approval *approval_open(const Approvals *approvals, const json_t *request, GError **error);

/* False while it waits. Then true, with the error set unless it was approved. */
bool approval_is_decided(Approval *approval, GError **error);

/* One that is still waiting is withdrawn. */
void approval_free(Approval *approval);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Approval, approval_free)

/* Opens one and waits for it. `stop_fd` is as in HelperCall. A denial has the code ERROR_DENIED. */
bool approval_await(const Approvals *approvals, const char *kind, const char *what,
                    const char *input, int stop_fd, GError **error);

/* A run's requests in order, each with its "id", and with the members of its decision if there is
 * one: "outcome" (approved, denied, expired or withdrawn), "by" and "decided". */
json_t *approval_list(const char *state, const char *run);

/* Returns the request. `who` is NULL for this process's account. */
json_t *approval_decide(const char *state, const char *id, bool approved, const char *who,
                        GError **error);
