/* Lets a process lower its own resource limits (setrlimit(2)) for good, as a part of confining
 * itself. */
#pragma once

#include "base/error.h"

#include <sys/resource.h>

/* Lowers both the soft and the hard limit to `value`, unless the hard one is lower already. */
static inline bool rlimit_cap(__rlimit_resource_t resource, rlim_t value, GError **error)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) < 0)
        return fail_errno(error, "cannot read a resource limit");
    limit.rlim_cur = limit.rlim_max = MIN(value, limit.rlim_max);
    return setrlimit(resource, &limit) == 0 || fail_errno(error, "cannot set a resource limit");
}
