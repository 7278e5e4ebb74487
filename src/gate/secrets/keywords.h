/* Compiles the keywords of the secret rules. It needs all of Vectorscan, not just its run time. */
#pragma once

#include "base/error.h"
#include "gate/secrets/rules.h"

#include <hs.h>

/* A match's id is the keyword's index. */
hs_database_t *keywords_compile(const SecretKeyword *keywords, unsigned count, GError **error);
