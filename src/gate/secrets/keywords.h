/* Compiles the keywords of the secret scanner's rules into a Vectorscan database, which finds them
 * all in one pass. That normally happens during the build (rules_compile.c). The scanner calls this
 * itself only if a shared Vectorscan has been upgraded since. It needs the whole library, and not
 * just its run time. */
#pragma once

#include "base/error.h"
#include "gate/secrets/rules.h"

#include <hs.h>

/* In the database, the id of a match is the index of its keyword in `keywords`. */
hs_database_t *keywords_compile(const SecretKeyword *keywords, unsigned count, GError **error);
