/* Routes, such as "GET,HEAD /v1/models/{id}". Pure.
 *
 * The method may be "*". In a segment of the path, one "*" or "{name}" stands for one or more bytes
 * of that segment. A last segment "**" stands for all that follows. Everything else is
 * compared byte for byte. */
#pragma once

#include "base/error.h"
#include "base/span.h"

bool route_check(const char *route, GError **error);

/* `route` has passed route_check(), and `path` is canonical. An ambiguous path matches nothing. */
bool route_matches(const char *route, Span method, Span path);
