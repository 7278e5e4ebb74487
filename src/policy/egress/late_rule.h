/* A late rule is one that `postern allow` adds to the network policy of a run that has started. It
 * has the syntax of --allow and must pass the same checks. The command makes those checks on the
 * run's record, so that it can answer while the run is suspended, and the supervisor makes them
 * again on the policy itself. This module does no I/O. */
#pragma once

#include "policy/config/isolation.h"
#include "policy/egress/egress.h"

/* How a late rule's origin begins. Its time follows. */
#define LATE_RULE_ORIGIN "postern allow"

enum {
    LATE_RULE_BYTES_MAX = 1024
};

/* Parses `text` as a value of --allow. `time`, which may be NULL, goes into the origin. */
Setting *late_rule_parse(const char *text, const char *time, GError **error);

/* Returns a policy that has only `rule`, in the form that egress_add_json() takes. */
json_t *late_rule_to_json(const Setting *rule);

/* The policy that a rule is to join. */
typedef struct {
    const Egress *egress;
    const Egress *asks;      /* the requests that wait for an approval */
    const char *github_host; /* as in Access */
    IsolationKind isolation;
    bool is_up; /* the run's sandbox has been built */
} LateRuleTarget;

/* Returns a copy of the target's egress with `rule` added, or fails if the run cannot have that
 * rule. The error has the code ERROR_BUSY if only a sandbox that is up stands in the way. */
Egress *late_rule_try(const LateRuleTarget *target, const Setting *rule, GError **error);

/* Returns a sentence on a side effect that the user may not expect of `rule`, or NULL. */
char *late_rule_caveat(const LateRuleTarget *target, const Setting *rule);
