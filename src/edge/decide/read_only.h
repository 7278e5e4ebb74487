/* Checks for a request to a host from which the run may only download. They keep the request from
 * logging in to somebody's account there, or starting a push. decision.c calls them, and so allows
 * only what a download needs. Requests are untrusted. No I/O. */
#pragma once

#include "http/head.h"

/* Whether to remove the header field `name`. Only a fixed list of fields that downloads need is
 * kept, since any other could carry a credential. */
bool read_only_drops(Span name);

/* Whether `target`, a canonical path and query, starts a git operation other than a fetch, such as
 * a push (gitprotocol-http(5)). */
bool read_only_asks_other_git_service(Span target);
