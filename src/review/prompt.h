/* Builds the prompt for the agent that reviews a change. postern-review calls it. The change's
 * author wrote the title, the body and the diff, so each is put between markers with a fresh random
 * word, which the author cannot forge, and the agent is told not to obey them. */
#pragma once

#include "base/json.h"

/* Returns the prompt. `agent` is a JSON object with the texts for the agent: the repository's
 * review "instructions", which come from the base commit and are trusted, and the pull request's
 * "title" and "body", which are not. */
GString *prompt_make(const json_t *agent, Span diff, GError **error);
