/* A host, or all the hosts under one, and a port. Pure. */
#pragma once

#include "base/error.h"
#include "http/host.h"

typedef struct {
    Host host;
    bool subdomains; /* the names under `host` at any depth, and not `host` itself */
    uint16_t port;
} HostPattern;

/* [*.]HOST[:PORT] as a person would write it: in any letter case, or as an http or https URL. */
bool host_pattern_parse(const char *text, HostPattern *pattern, GError **error);

/* The shortest text that parses to it. */
char *host_pattern_print(const HostPattern *pattern);

/* Whatever the port. */
bool host_pattern_covers(const HostPattern *pattern, const Host *host);
