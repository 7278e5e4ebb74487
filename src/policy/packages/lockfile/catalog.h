/* Loads data/registries.json, the built-in table of well-known package registries and of the files
 * that refer to them, such as package-lock.json. registries.c and scan.c use it to decide how to
 * read a repository's file, and whether a URL in it belongs to a well-known registry. The table is
 * trusted; the paths and URLs that are looked up are not. This module does no I/O. */
#pragma once

#include "base/json.h"
#include "policy/packages/lockfile/listing.h"
#include "policy/packages/lockfile/source.h"
#include "policy/packages/url_layout.h"

typedef struct {
    const char *name;
    GArray *hosts; /* of KnownHost; the first is the main one */
} KnownRegistry;

typedef struct {
    const KnownRegistry *registry;
    const char *host;
    char **routes; /* what may be requested; NULL for GET and HEAD of any path */
    const UrlLayout
        *layout; /* for `--registries locked`; NULL if the host is closed in that mode */
} KnownHost;

/* How to read one kind of file. A "pattern" is a path of keys, as walk_is_at() takes it. Each list
 * ends with NULL. */
typedef struct {
    WalkSyntax syntax;     /* NULL if only the file's presence counts */
    char **registries;     /* the registries that the file's tool uses by default */
    char **toolchains;     /* those that serve compilers or headers; not for locked runs */
    char **sources;        /* patterns of the values that are download URLs */
    char **git_sources;    /* patterns of the values that are URLs of git repositories */
    char **source_keys;    /* patterns of the values whose second key is a download URL */
    char **github_sources; /* patterns of the values that may be OWNER/NAME on GitHub */
    /* Patterns of the values that say whether the next URL in their table is a git repository. */
    char **source_types;
    const char *not_under; /* a key beneath which URLs are ignored, or NULL */
    char **required;       /* patterns; if there are any, a complete file has a value at one */
    /* Maps a git host to the host from which the tool first tries to get an archive; or NULL. */
    json_t *git_archives;
    /* Lists the file's packages. NULL unless it is a lockfile that `--registries locked`
     * supports. */
    ListingFormat packages;
} FileKind;

typedef struct Catalog Catalog;

Catalog *catalog_new(void);
void catalog_free(Catalog *catalog);

/* Returns how to read the file at `path`, or NULL if it says nothing about registries or belongs to
 * a vendored package. */
const FileKind *catalog_file_kind(const Catalog *catalog, const char *path);

/* Returns the well-known registry called `name`, or NULL. */
const KnownRegistry *catalog_registry(const Catalog *catalog, const char *name);

/* Returns the host of a well-known registry that serves the URL `source`, or NULL. */
const KnownHost *catalog_host_of(const Catalog *catalog, const PackageSource *source);

/* Returns the host to which a download from `source` is known to be redirected, or NULL. */
const char *catalog_redirect_of(const Catalog *catalog, const PackageSource *source);
