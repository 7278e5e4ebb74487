/* Converts between plain text and Slack's markup, in which &, < and > are special, and validates
 * Slack's ids. All input is untrusted UTF-8. Does no I/O. */
#pragma once

#include "base/text.h"

/* Returns `text` escaped for Slack, so that it cannot make a mention or a labelled link, or
 * reverse the direction of text. `shape` says whether line breaks are kept. */
char *slack_escape(const char *text, TextShape shape);

/* Returns the largest offset, up to `at`, where `escaped` can be cut without splitting a UTF-8
 * character or an entity such as &amp;. */
size_t slack_cut_before(const char *escaped, size_t at);

/* Returns the plain text of a Slack message, without mentions of the user id `bot`, and without
 * leading or trailing space. */
char *slack_unescape(const char *text, const char *bot);

/* Whether the Slack message `text` mentions the user whose id is `user`. */
bool slack_mentions(const char *text, const char *user);

/* Whether `text` is an http or https URL that is safe to put between < and > as a link. False
 * for NULL. */
bool slack_is_url(const char *text);

/* Whether `text` has the form of the id of a Slack workspace, user or channel. False for NULL. */
bool slack_is_id(const char *text);

/* Whether `text` has the form of a "ts", the timestamp that identifies a Slack message. False
 * for NULL. */
bool slack_is_ts(const char *text);
