/* Error codes for a request that was understood and turned down. They are in POSTERN_ERROR, so they
 * pass between processes, and above every errno value, so no system error is taken for one. */
#pragma once

#include "base/error.h"

enum {
    ERROR_REFUSED = 10000, /* by the gate */
    ERROR_DENIED,          /* by a person, or for lack of a credential's right */
    ERROR_CONFLICT,        /* with the user's files, branches or remote */
    ERROR_INCOMPLETE,      /* a part of the change was applied, and the rest needs the user */
};

#define fail_as(code, error, ...) \
    (g_set_error(error, POSTERN_ERROR, code, __VA_ARGS__), error_result())

/* Whether to try again unchanged would be of no use. */
static inline bool error_is_refusal(const GError *error)
{
    return error->code >= ERROR_REFUSED && error->code <= ERROR_INCOMPLETE;
}
