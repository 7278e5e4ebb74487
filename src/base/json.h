/* Helpers for parsing, printing and reading JSON with the Jansson library. A document that has the
 * same key twice in one object is refused, except by json_parse_as_scripts_do(). */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

json_t *json_parse(Span text, GError **error);

/* Parses JSON from a service or an agent, whose strings may hold any text. A NUL or half a
 * surrogate pair, which json_parse() refuses, becomes U+FFFD. `flags` are json_loadb()'s. */
json_t *json_parse_foreign(Span text, size_t flags);

/* As json_parse_foreign(), but of two members with one name the last counts, as in JavaScript.
 * After a failure, *line is that of the fault. */
json_t *json_parse_as_scripts_do(Span text, int *line);

/* Parses one JSON value from each line, and returns them in an array. Skips a line that does not
 * parse, such as the last one of a writer that was killed. */
json_t *json_parse_lines(Span text);

/* Takes a value apart as json_unpack() does; results borrow from it. */
bool json_take(json_t *value, GError **error, const char *format, ...);

/* Compact, or indented with a final newline. Free with g_free(). */
char *json_print(const json_t *value, bool pretty);

/* A JSON string from bytes that may not be UTF-8. */
json_t *json_text(const char *bytes);

json_t *json_from_strv(const char *const *strings);

/* The strings of an array; NULL gives an empty list, and other members are left out. */
char **json_to_strv(const json_t *array);

/* The member's text, or NULL if it is absent or not a string. */
const char *json_get_string(const json_t *object, const char *key);

/* As json_get_string(), with "" in place of NULL. */
const char *json_get_text(const json_t *object, const char *key);

/* The member's value, or 0 if it is absent or not an integer. */
json_int_t json_get_integer(const json_t *object, const char *key);

/* Whether the member is this string. */
bool json_member_is(const json_t *object, const char *key, const char *text);

/* Whether an array, which may be NULL, has this string. */
bool json_has_string(const json_t *array, const char *text);
