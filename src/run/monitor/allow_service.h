/* Grants the rules that `postern allow` gives to a run (state/late_rules.h). It runs in the
 * supervisor: it checks each rule, opens the sockets that the rule needs in the sandbox, and passes
 * both to the edge. A run of a server, a setup and a review have no such service, so nothing can
 * widen their policy. */
#pragma once

#include "policy/grants.h"
#include "run/monitor/run_service.h"

typedef struct AllowService AllowService;

/* Lets run `id` be given rules, and adds to `policy` those that a thread was given before. Call it
 * before the edge starts. Borrows `policy` and `observer`. */
AllowService *allow_service_new(const char *state, const char *id, Policy *policy,
                                const Observer *observer, GError **error);

/* Returns the task that grants further rules to the running `sandbox` and `edge`, and has
 * `requests` answer the command. `service` may be NULL, and the task then does nothing. */
Task allow_service_start(AllowService *service, RunService *requests, Sandbox *sandbox, Edge *edge);

/* `service` may be NULL. */
void allow_service_free(AllowService *service);
