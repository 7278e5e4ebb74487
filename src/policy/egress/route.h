/* A route is a pattern for HTTP requests, such as "GET,HEAD /v1/models/{id}", which limits a
 * network rule to part of a host. Config parsers validate routes here, and the edge matches
 * untrusted requests against them. This module does no I/O.
 *
 * The method may be "*", for any method. In a segment of the path, one "*" or "{name}" stands for
 * one or more bytes of that segment. A last segment "**" stands for all that follows. Everything
 * else is compared byte for byte. */
#pragma once

#include "base/error.h"
#include "base/span.h"

/* Checks the syntax of `route`. */
bool route_check(const char *route, GError **error);

/* Whether a request matches `route`, which must have passed route_check(). `path` must be canonical
 * (see http/target.h). A path that servers could read in different ways matches nothing. */
bool route_matches(const char *route, Span method, Span path);
