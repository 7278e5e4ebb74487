/* Stores the rules that `postern allow` has given to a run (policy/egress/late_rule.h), in
 * runs/ID/allowed.jsonl. No sandbox can see that file. The supervisor creates it if the run may be
 * given rules, and grants what the command appends to it. So a rule is recorded before it takes
 * effect, and can be given while the supervisor is suspended or the thread is idle.
 *
 * A line is {"rule", "time"} from the command, or {"rule", "refused"} from a supervisor that could
 * not grant the rule. Each line is one write, so no lock is needed. */
#pragma once

#include "model/record.h"

/* The type of the message with which the command asks the supervisor whether its "rule" is in
 * force. The message itself allows nothing. */
#define LATE_RULES_REQUEST "allow"

enum {
    LATE_RULES_MAX = 256
};

/* Opens the file of run `id`, and returns its descriptor or -1. Only the supervisor `creates` it;
 * for others, the error has the code ENOENT if the run takes no rules. */
int late_rules_open(const char *state, const char *id, bool creates, GError **error);

/* Returns an object whose keys are the rules' texts, oldest first. Each value has the rule's
 * "time", or else the message with which it was "refused". */
json_t *late_rules_read(int fd, GError **error);

/* Adds a rule, unless the run has it already. */
bool late_rules_add(int fd, const char *text, GError **error);

/* Withdraws a rule. */
bool late_rules_refuse(int fd, const char *text, const char *reason, GError **error);

/* Brings the record's `allowed_later`, and those rules in its `policy`, up to date. */
void late_rules_describe(const char *state, Record *record);
