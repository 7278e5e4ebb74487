/* Prints the requests for approval that `postern approve` and `postern deny` show, for local
 * runs and for a server's. A request describes an operation that a run may do only once a person
 * agrees. Its text comes from the run, and is escaped. */
#pragma once

#include "base/json.h"

/* Prints each request on stdout: its id, the operation and its input, and either its outcome or
 * when it expires. `requests` is a JSON array, as from approval_list() in state/approval.h. */
void approvals_print(const json_t *requests);
