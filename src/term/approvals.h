/* Operations that wait, for a person. */
#pragma once

#include "base/json.h"

/* `requests` is as from approval_list(). */
void approvals_print(const json_t *requests);
