/* The packages that a locked run may fetch. Pure. */
#pragma once

#include "base/error.h"
#include "policy/packages/package.h"

enum {
    LOCKED_BYTES_MAX = 16 << 20, /* of names and versions: some 400,000 packages */
    LOCKED_REDIRECTS_MAX = 1024,
};

typedef struct Locked Locked;

Locked *locked_new(void);
void locked_free(Locked *locked);

/* Appends a line that locked_add_lines() takes. The package has a version. */
void locked_print(GString *lines, const Package *package);

bool locked_add_lines(Locked *locked, Span lines, GError **error);

/* Without a version: whether it has any. */
bool locked_has(const Locked *locked, const Package *package);

/* A line for each. */
const char *locked_lines(const Locked *locked);

/* A registry may answer for a locked package with a signed URL that nothing else could vouch for.
 * The most recent ones are remembered. */
void locked_add_redirect(Locked *locked, const char *url);
bool locked_has_redirect(const Locked *locked, const char *url);
