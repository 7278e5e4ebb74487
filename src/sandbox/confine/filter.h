/* Loads a seccomp filter that was compiled during the build (see filter_compile.h). Sandboxes and
 * Postern's helper programs call this on themselves before they touch untrusted input. */
#pragma once

#include "base/error.h"

#include <linux/filter.h>

/* Sets no_new_privs, and applies `filter` to the calling thread and all of its future children. */
bool filter_load(const struct sock_fprog *filter, GError **error);
