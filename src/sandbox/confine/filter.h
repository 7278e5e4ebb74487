/* Loads a seccomp filter that was compiled at build time (see filter_compile.h). */
#pragma once

#include "base/error.h"

#include <linux/filter.h>

/* Also sets no_new_privs. */
bool filter_load(const struct sock_fprog *filter, GError **error);
