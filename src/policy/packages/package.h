/* A package of a public registry, in the one form that lockfiles and requests are compared in.
 * Input is untrusted. Pure. */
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

/* The texts are ASCII without spaces, so they are safe to show. */
typedef struct {
    Ecosystem ecosystem;
    char name[PACKAGE_NAME_MAX + 1];
    char version[PACKAGE_VERSION_MAX + 1]; /* empty for the package as a whole */
} Package;

const char *ecosystem_name(Ecosystem ecosystem);

/* False if the registry could have no such name or version. `version` may be empty. A Go version
 * may end in "/go.mod", as in go.sum, for that one file. */
bool package_set(Package *package, Ecosystem ecosystem, Span name, Span version);
