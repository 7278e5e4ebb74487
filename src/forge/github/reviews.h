/* Reads a pull request that is to be reviewed, and posts the review. */
#pragma once

#include "net/settings.h"

/* {"title", "body", "author", "draft", "state", "head", "base", "base_branch", "marks"}. A mark
 * is the last line of a review which our own identity wrote. */
json_t *reviews_read_pull(const NetSettings *net, const json_t *request, GError **error);

/* Posts "body" and "comments" as a COMMENT on the commit "head", unless the mark of a review of
 * ours begins with "marker". If GitHub refuses the comments, it posts "fallback" alone. The
 * "outcome" is posted, posted_summary, already_posted or head_moved. */
json_t *reviews_post(const NetSettings *net, const json_t *request, GError **error);
