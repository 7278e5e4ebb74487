/* The words that go to GitHub with a run's work. All of them pass postern-text. */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "policy/forge/remote.h"

typedef struct {
    const Remote *remote;
    const json_t *settings; /* from forge_settings() */
    const GPtrArray *secrets;
} TextContext;

/* The starts of the URLs that stay links: the repository's, and the operator's. `remote` may be
 * NULL. */
json_t *pull_text_links(const Remote *remote, const json_t *settings);

/* As text_check(). */
json_t *pull_text_check(const TextContext *context, const char *title, const char *body,
                        GError **error);

/* {"title", "body"}: those of `wanted`, or else made from the commits' `messages`. */
json_t *pull_text_make(const Record *record, const json_t *wanted, char *const *messages,
                       const TextContext *context, GError **error);

/* With the run's id below, and the verdict on `push`, an entry of the ledger. */
char *pull_text_sign(const char *body, const char *id, const json_t *push);
