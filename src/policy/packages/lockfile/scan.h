/* What a repository's files call for, gathered one file at a time. Input is untrusted. No I/O. */
#pragma once

#include "base/error.h"
#include "policy/packages/lockfile/catalog.h"

enum {
    REGISTRIES_FILE_BYTES_MAX = 32 << 20,
    REGISTRIES_OTHER_HOSTS_MAX = 256,
    REGISTRIES_GIT_REPOSITORIES_MAX = 256, /* in one file, and on one such host */
};

/* A host that the repository names and that is no well-known registry. Nothing allows it until the
 * caller, given trust, passes these three to egress_allow_reading(). */
typedef struct {
    char *target;  /* HOST[:PORT], as host_pattern_print() gives it */
    char **routes; /* NULL, unless a git repository there needs POST to be fetched */
    char *origin;  /* the first file that names it, safe to show */
} RegistryHost;

typedef struct {
    const KnownRegistry *registry;
    char *origin;
} NeededRegistry;

typedef struct {
    GPtrArray *registries; /* of NeededRegistry */
    GPtrArray *hosts;      /* of RegistryHost */
    GString *packages;     /* as locked_print() writes them; NULL if they are not wanted */
    GTree *repositories;   /* the host and path of each git repository so far */
} LockfileScan;

void lockfile_scan_init(LockfileScan *scan, bool with_packages);
void lockfile_scan_clear(LockfileScan *scan);

/* Adds all that the file calls for or, with an error, none of it. */
bool lockfile_scan_read(LockfileScan *scan, const Catalog *catalog, const FileKind *kind,
                        const char *origin, Span contents, GError **error);
