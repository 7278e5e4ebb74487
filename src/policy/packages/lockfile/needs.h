/* What a repository's files call for, gathered one file at a time. Input is untrusted. No I/O. */
#pragma once

#include "base/error.h"
#include "policy/packages/lockfile/catalog.h"

typedef struct {
    const KnownRegistry *registry;
    char *origin;
} NeededRegistry;

typedef struct {
    GPtrArray *registries; /* of NeededRegistry */
    GPtrArray *hosts;      /* of RegistryHost */
    GString *packages;     /* as locked_print() writes them; NULL if they are not wanted */
    GTree *repositories;   /* the host and path of each git repository so far */
} Needs;

void needs_init(Needs *needs, bool with_packages);
void needs_clear(Needs *needs);

/* Adds all that the file calls for or, with an error, none of it. */
bool needs_read(Needs *needs, const Catalog *catalog, const FileKind *kind, const char *origin,
                Span contents, GError **error);
