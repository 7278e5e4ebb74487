/* Fills in the templates of an agent's preset (see preset.h), to give the variables and
 * configuration files that the agent gets in the sandbox. Templates come from the built-in presets
 * and the user's config, and are trusted. This module does no I/O.
 *
 * A template is a JSON value: a string, an array of lines, or an object, which is written out as
 * JSON. Each {{name}} in it is replaced by a value. */
#pragma once

#include "base/json.h"

typedef enum {
    TEMPLATE_VARIABLE, /* the value of an environment variable */
    TEMPLATE_FILE,     /* a file; values are escaped as inside a JSON or TOML string */
} TemplateKind;

/* Checks that `template` uses only the names that its kind allows. */
bool template_check(const json_t *template, TemplateKind kind, GError **error);

/* Returns the text of `template`, with each {{name}} looked up in `values` by template_find(). A
 * name that is not found is replaced by nothing. Text that only looks like a name, as in the user's
 * own settings, is kept. */
char *template_fill(const json_t *template, TemplateKind kind, const json_t *values);

/* Returns the JSON string at a dotted `path` in `values`, such as "tokens.access_token", borrowed.
 * Returns NULL if there is no string there. */
json_t *template_find(const json_t *values, const char *path);

/* Appends each member of the object `map` to `lines`, the template of a TOML file, as a line with a
 * dotted key. `table` is put in front of each key, and may be NULL. */
void template_add_toml(json_t *lines, const char *table, json_t *map);
