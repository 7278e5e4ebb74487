/* Puts the target of an HTTP request, which is its path and query, into a canonical form. The edge
 * judges that form and sends the same form on, so the server sees the path that the rules allowed.
 * Input is untrusted. No I/O. */
#pragma once

#include "base/span.h"

/* Sets `out` to an origin-form target (RFC 9112 section 3.2.1) with its dot segments resolved,
 * however they were escaped, and its non-ASCII bytes escaped. Every other byte is kept, since
 * servers tell "%2f" from "/" and a signed URL depends on its exact bytes. False if `target` is not
 * in origin form, or has a space, a control character or a fragment. */
bool target_canonical(Span target, GString *out);

/* The parts of `target` before and after its first '?'. */
Span target_path(Span target);
Span target_query(Span target);

/* Whether a server that unescapes before it splits, unescapes twice, takes '\' for '/' or drops
 * ";parameters" could read this canonical path as lying somewhere else. */
bool target_path_is_ambiguous(Span path);

/* Takes one byte off the front of *rest, which is not empty, undoing a %XX escape. */
char target_take_byte(Span *rest);
