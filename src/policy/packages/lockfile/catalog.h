/* data/registries.json: the well-known registries, and which file means what. */
#pragma once

#include "base/json.h"
#include "policy/packages/layout.h"
#include "policy/packages/lockfile/listing.h"
#include "policy/packages/lockfile/source.h"

typedef struct {
    const char *name;
    GArray *hosts; /* of KnownHost; the first is the main one */
} KnownRegistry;

typedef struct {
    const KnownRegistry *registry;
    const char *host;
    char **routes;        /* NULL for GET and HEAD of any path */
    const Layout *layout; /* for locked mode; NULL if the host is closed then */
} KnownHost;

/* Its lists of patterns are for walk_is_at(). */
typedef struct {
    WalkSyntax syntax;      /* NULL if only its presence counts */
    char **registries;      /* those that the tool uses unless told otherwise */
    char **toolchains;      /* and those of compilers or headers, which a locked run goes without */
    char **sources;         /* patterns: where the URLs of downloads stand */
    char **git_sources;     /* and those of git repositories */
    char **source_keys;     /* and the values whose second key is such a URL */
    char **github_sources;  /* and those that may be OWNER/NAME on GitHub */
    char **source_types;    /* and those that say whether the next URL of their table is git's */
    const char *not_under;  /* a key beneath which none counts, or NULL */
    char **required;        /* patterns: if there are any, a whole file has a value at one */
    json_t *git_archives;   /* for a forge, the host that the tool tries first; or NULL */
    ListingFormat packages; /* NULL unless it is a lockfile of an ecosystem that can be locked */
} FileKind;

typedef struct Catalog Catalog;

Catalog *catalog_new(void);
void catalog_free(Catalog *catalog);

/* NULL if the file says nothing about registries, or belongs to a vendored package. */
const FileKind *catalog_file_kind(const Catalog *catalog, const char *path);

/* Each is NULL if there is none. */
const KnownRegistry *catalog_registry(const Catalog *catalog, const char *name);
const KnownHost *catalog_host_of(const Catalog *catalog, const PackageSource *source);

/* The host that a download from `source` is known to be redirected to, or NULL. */
const char *catalog_redirect_of(const Catalog *catalog, const PackageSource *source);
