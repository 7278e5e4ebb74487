/* The values and files of a preset, with {{name}} filled in. Pure.
 *
 * A template is text, a list of lines, or a map, which is written as JSON. */
#pragma once

#include "base/json.h"

typedef enum {
    TEMPLATE_VARIABLE,
    TEMPLATE_FILE, /* what is filled in is escaped, as inside a JSON or TOML string */
} TemplateKind;

bool template_check(const json_t *template, TemplateKind kind, GError **error);

/* A name that `values` lacks gives nothing. */
char *template_fill(const json_t *template, TemplateKind kind, const json_t *values);

/* The text at a path such as "tokens.access_token", or NULL. */
json_t *template_find(const json_t *values, const char *path);

/* Adds the members of a map to a TOML file that a preset gives as lines. `table` may be NULL. */
void template_add_toml(json_t *lines, const char *table, json_t *map);
