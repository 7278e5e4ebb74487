/* Parses the place that a package is downloaded from, in the many spellings that package managers
 * use. scan.c calls it on values from a repository's files, which are not trusted. This module does
 * no I/O. */
#pragma once

#include "http/host.h"

enum {
    SOURCE_BYTES_MAX = 4096
};

/* A parsed location, without any user name, password, query or fragment. */
typedef struct {
    Host host;
    uint16_t port;
    Span path; /* points into `storage` */
    bool git;  /* the location is a git repository */
    char storage[SOURCE_BYTES_MAX];
} PackageSource;

/* Parses a URL, with whatever prefix its tool gave it, as in "sparse+https://...",
 * "name@git+ssh://..." or "git@host:path". A git repository on SSH or git's own protocol is taken
 * to be on HTTPS, since a run can use neither. Returns false if `text` names no host that a run
 * could reach. */
bool source_parse(Span text, PackageSource *source);
