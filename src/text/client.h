/* Asks postern-text to check and sanitise what is to be posted. Links no scanner and no parser. */
#pragma once

#include "base/helper.h"

enum {
    TEXT_FD_SECRETS = HELPER_FD_FIRST,
    TEXT_CPU_SECONDS = 60,
    /* Of a body. The rest of GitHub's limit is for what Postern adds. */
    TEXT_BODY_BYTES_MAX = 60000,
};

/* {"title", "body"}, each of which may be NULL, as they may be posted. `links` is an array of the
 * starts of URLs that stay links. If either has a secret, the error has the code ERROR_REFUSED, and
 * says where. */
json_t *text_check(const char *title, const char *body, const json_t *links,
                   const GPtrArray *secrets, GError **error);

/* The same verdict, by the forms of secrets alone, on text that is not for GitHub. It is not
 * parsed, so crafted text takes no more memory than any other. */
bool text_screen(const char *text, int seconds, GError **error);
