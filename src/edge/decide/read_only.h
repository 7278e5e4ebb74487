/* What is left of a request that only a read-only rule allows. No I/O. */
#pragma once

#include "http/head.h"

/* Whether a field is of no use for downloading. Any such could be a credential. */
bool read_only_drops(Span name);

/* Whether a canonical target opens a git exchange other than a fetch (gitprotocol-http(5)). */
bool read_only_asks_other_git_service(Span target);
