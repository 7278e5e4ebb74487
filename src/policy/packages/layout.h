/* How the public registries arrange their URLs: which package a path asks for. Input is untrusted.
 * Pure. */
#pragma once

#include "policy/packages/package.h"

typedef enum {
    LAYOUT_NOTHING, /* no path that an installer needs */
    LAYOUT_COMMON,  /* one that belongs to no package, such as Cargo's /config.json */
    LAYOUT_PACKAGE,
} LayoutResult;

typedef struct Layout Layout;

/* NULL if there is none. */
const Layout *layout_named(const char *name);
const char *layout_name(const Layout *layout);

LayoutResult layout_read(const Layout *layout, Span path, Package *package);
