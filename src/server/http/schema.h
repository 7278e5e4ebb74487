/* Checks an untrusted request body against a JSON Schema, for the router. Only the keywords that
 * data/openapi.yaml uses for requests are supported, and others are ignored. Does no I/O. */
#pragma once

#include "base/json.h"

/* Checks `value` against `schema`. `schemas` holds the named schemas that a "$ref" may point to.
 * An error says where in the body the fault is. It never quotes a value, which might be a
 * secret. */
bool schema_check(const json_t *schemas, const json_t *schema, const json_t *value, GError **error);
