/* Gathers the registries, other hosts and packages that a repository's lockfiles and registry
 * settings refer to, one file at a time. registries.c is the only caller. The files are not
 * trusted, so the reading is done in the confined helper postern-reader. This module does no
 * I/O. */
#pragma once

#include "base/error.h"
#include "policy/packages/lockfile/catalog.h"

enum {
    REGISTRIES_FILE_BYTES_MAX = 32 << 20,
    REGISTRIES_OTHER_HOSTS_MAX = 256,
    REGISTRIES_GIT_REPOSITORIES_MAX = 256, /* in one file, and on one host */
};

/* A host that a file names and that is not a well-known registry. It stays closed unless the user
 * trusts it; then the caller passes these three members to egress_allow_reading(). */
typedef struct {
    char *target;  /* HOST[:PORT], as host_pattern_print() gives it */
    char **routes; /* NULL, unless a git repository there needs POST to be fetched */
    char *origin;  /* the first file that names it, safe to show */
} RegistryHost;

/* A well-known registry, and the first file that needs it. */
typedef struct {
    const KnownRegistry *registry;
    char *origin;
} NeededRegistry;

/* What the files read so far refer to. */
typedef struct {
    GPtrArray *registries; /* of NeededRegistry */
    GPtrArray *hosts;      /* of RegistryHost */
    GString *packages;     /* as locked_print() writes them; NULL if they are not wanted */
    GTree *repositories;   /* the host and path of each git repository so far */
} LockfileScan;

/* `with_packages` says to list packages too, for `--registries locked`. */
void lockfile_scan_init(LockfileScan *scan, bool with_packages);
void lockfile_scan_clear(LockfileScan *scan);

/* Adds all that one file refers to or, with an error, none of it. `kind` is from
 * catalog_file_kind(), and `origin` is the file's path in a form that is safe to show. */
bool lockfile_scan_read(LockfileScan *scan, const Catalog *catalog, const FileKind *kind,
                        const char *origin, Span contents, GError **error);
