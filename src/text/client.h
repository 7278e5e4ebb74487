/* Runs postern-text, the helper that checks text before Postern posts it, such as the title and
 * body of a pull request. The text comes from a run and is not trusted: it could leak a secret, or
 * carry links, images and mentions. The supervisor and the server call this module, so that they
 * link neither the secret scanner nor the Markdown parser. */
#pragma once

#include "base/helper.h"

enum {
    TEXT_FD_SECRETS = HELPER_FD_FIRST, /* the helper reads the secrets from this descriptor */
    TEXT_CPU_SECONDS = 60,
    /* A longer body is cut. The rest of GitHub's limit is left for what Postern adds. */
    TEXT_BODY_BYTES_MAX = 60000,
};

/* Returns {"title", "body"}, sanitised for GitHub (see markdown.h). Either input may be NULL, and
 * is then absent from the result. `links` is a JSON array of URL prefixes that may stay links. If
 * either text has one of `secrets` (a list of Secret) or anything in a known secret format, the
 * error has the code ERROR_REFUSED and says where. */
json_t *text_check(const char *title, const char *body, const json_t *links,
                   const GPtrArray *secrets, GError **error);

/* Checks `text` that is not for GitHub, such as a Slack message, for known secret formats. A
 * finding is an error with the code ERROR_REFUSED. `seconds` is the time limit. The text is not
 * parsed as Markdown, so crafted text takes no more memory than any other. */
bool text_check_secrets(const char *text, int seconds, GError **error);
