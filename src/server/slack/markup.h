/* Slack's markup and ids, in which &, < and > are special. Input is untrusted UTF-8. Pure. */
#pragma once

#include "base/text.h"

/* Shows as it is written. It makes no mention and no link with a label, and turns no text round. */
char *slack_escape(const char *text, TextShape shape);

/* The last place up to `at` where escaped text can be cut, outside a character and an entity. */
size_t slack_cut_before(const char *escaped, size_t at);

/* What a person wrote, less their mentions of `bot` and the space around it all. */
char *slack_unescape(const char *text, const char *bot);

bool slack_mentions(const char *text, const char *user);

/* Whether it can stand between < and >. */
bool slack_is_url(const char *text);

/* Of a team, a user or a channel; and of a message. NULL is neither. */
bool slack_is_id(const char *text);
bool slack_is_ts(const char *text);
