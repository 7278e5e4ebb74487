/* Guesses whether a piece of the user's settings holds a credential, so that --personal can leave
 * it out. A wrong "yes" only costs a setting, and the user is told, so the guesses lean that way.
 * No I/O. */
#pragma once

#include <stdbool.h>

/* Whether `text` has a URL with a login in it. */
bool token_is_in_url(const char *text);

/* Whether `text`, such as a command line or NAME=VALUE, has a random-looking word, a URL with a
 * login, or a value after a word such as "token" or "password". A reference to a variable, such as
 * ${API_KEY}, is no credential. */
bool token_may_be_in(const char *text);
