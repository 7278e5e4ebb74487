/* Builds the prompt for the agent that reviews a change. postern-review calls it. The change's
 * author wrote the title, the body and the diff, so each is put between markers with a fresh random
 * word, which the author cannot forge, and the agent is told not to obey them. */
#pragma once

#include "base/json.h"

/* Returns the prompt. `agent` is the "agent" of a "prepare" request (see protocol.h). Its
 * "instructions" come from the base commit and are trusted; its "title" and "body" are not. */
GString *prompt_make(const json_t *agent, Span diff, GError **error);
