/* Where a package is downloaded from, as package managers spell it. Input is untrusted. */
#pragma once

#include "http/host.h"

enum {
    SOURCE_BYTES_MAX = 4096
};

/* It has no user name, password, query or fragment. */
typedef struct {
    Host host;
    uint16_t port;
    Span path; /* borrows from `storage` */
    bool git;
    char storage[SOURCE_BYTES_MAX];
} PackageSource;

/* Reads a URL with whatever its tool put before it, as in "sparse+https://...",
 * "name@git+ssh://..." or "git@host:path". A git repository is taken to be on HTTPS, since nothing
 * else is carried. False if `text` names no host that a run could reach. */
bool source_parse(Span text, PackageSource *source);
