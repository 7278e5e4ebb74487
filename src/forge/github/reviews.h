/* The operations of postern-forge for reviewing a GitHub pull request: reading it, and posting the
 * review. forge/client.h lists the members of the requests. Each review that Postern posts ends
 * with a marker line, by which a later attempt can tell that it has been posted already. */
#pragma once

#include "net/settings.h"

/* Returns {"title", "body", "author", "draft", "state", "head", "base", "base_branch", "marks"}.
 * "head" and "base" are commit ids. "marks" has the marker line of each earlier review by the
 * account that Postern acts as. The title and body are untrusted. */
json_t *reviews_read_pull(const NetSettings *net, const json_t *request, GError **error);

/* Posts "body" and the inline "comments" as a review of the commit "head", which neither approves
 * nor requests changes. Returns {"outcome", "url"}, where the outcome is one of:
 *
 * - "posted"
 * - "posted_summary": GitHub refused the comments, so the text "fallback" was posted alone.
 * - "already_posted": an earlier review by Postern has a marker line that begins with "marker".
 * - "head_moved": the pull request is no longer at "head", so nothing was posted. */
json_t *reviews_post(const NetSettings *net, const json_t *request, GError **error);
