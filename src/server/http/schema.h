/* Checks a value against the part of JSON Schema that data/openapi.yaml uses for requests. Pure. */
#pragma once

#include "base/json.h"

/* `schemas` is what a "$ref" names. An error says where the fault is, and never quotes a value. */
bool schema_check(const json_t *schemas, const json_t *schema, const json_t *value, GError **error);
