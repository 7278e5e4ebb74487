/* A HostPattern names what a network rule applies to: one host or all the subdomains of one, and a
 * port. Config parsers create patterns from text, which may come from an untrusted repository, and
 * the edge matches host names against them. This module does no I/O. */
#pragma once

#include "base/error.h"
#include "http/host.h"

typedef struct {
    Host host;
    bool subdomains; /* matches the names under `host` at any depth, but not `host` itself */
    uint16_t port;
} HostPattern;

/* Parses [*.]HOST[:PORT] in any letter case, or an http or https URL with no path. The default port
 * is 443, or 80 after http://. IP addresses and localhost are refused. */
bool host_pattern_parse(const char *text, HostPattern *pattern, GError **error);

/* Returns the shortest text that parses to `pattern`. */
char *host_pattern_print(const HostPattern *pattern);

/* Whether `pattern` matches the name `host`. The port is not compared. */
bool host_pattern_covers(const HostPattern *pattern, const Host *host);
