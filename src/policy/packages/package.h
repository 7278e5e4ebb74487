/* A Package names a package of a public registry in a normalised form, so that an entry in a
 * lockfile can be compared with a request that the edge sees. The lockfile scanner and url_layout.c
 * create packages from untrusted input. This module does no I/O. */
#pragma once

#include "base/span.h"

enum {
    PACKAGE_NAME_MAX = 255,
    PACKAGE_VERSION_MAX = 127,
};

typedef enum {
    ECOSYSTEM_NPM,
    ECOSYSTEM_CARGO,
    ECOSYSTEM_PYPI,
    ECOSYSTEM_GO,
    ECOSYSTEM_COUNT,
} Ecosystem;

/* The name and the version are ASCII without spaces, so they are safe to show. */
typedef struct {
    Ecosystem ecosystem;
    char name[PACKAGE_NAME_MAX + 1];
    char version[PACKAGE_VERSION_MAX + 1]; /* empty for the package as a whole */
} Package;

/* Returns "npm", "cargo", "pypi" or "go". */
const char *ecosystem_name(Ecosystem ecosystem);

/* Fills in `package` with the normalised `name` and `version`. Returns false if the registry could
 * have no such name or version. `version` may be empty. A Go version may end in "/go.mod", as in
 * go.sum, and then stands for only that file. */
bool package_set(Package *package, Ecosystem ecosystem, Span name, Span version);
