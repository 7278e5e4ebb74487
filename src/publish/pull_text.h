/* Makes the title and body of a run's pull request, and checks any other text that a run posts to
 * GitHub. The text may come from the run, so all of it goes through the helper postern-text
 * (text/client.h), which refuses secrets and disarms links, images and mentions. */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "policy/forge/remote.h"

typedef struct {
    const Remote *remote;     /* the repository that the text is posted to; may be NULL */
    const json_t *settings;   /* from forge_settings() */
    const GPtrArray *secrets; /* of Secret: values that the text must not hold; may be NULL */
} TextContext;

/* Returns a JSON array of the URL prefixes that may stay clickable: those in the forge `settings`,
 * and the repository's own unless `remote` is NULL. */
json_t *pull_text_links(const Remote *remote, const json_t *settings);

/* Returns {"title", "body"}, made safe to post. Either input may be NULL. If one holds a secret,
 * the error has the code ERROR_REFUSED. */
json_t *pull_text_check(const TextContext *context, const char *title, const char *body,
                        GError **error);

/* Returns the checked {"title", "body"} of the run's pull request. Each is taken from `wanted`
 * (publication.h) if it is there, and is otherwise made from `messages`, the commit messages,
 * oldest first. */
json_t *pull_text_make(const Record *record, const json_t *wanted, char *const *messages,
                       const TextContext *context, GError **error);

/* Returns `body` with a footer that gives the run's id, and the gate's verdict and line counts from
 * `push`, an entry of the run's ledger. */
char *pull_text_add_footer(const char *body, const char *id, const json_t *push);
