/* The set of packages that a run with `--registries locked` may download: those in the repository's
 * lockfiles. The supervisor fills the set, and the edge checks each request to a registry against
 * it. Between processes the set travels as lines of the form "ECOSYSTEM NAME VERSION". The names
 * are not trusted. This module does no I/O. */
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

/* Appends the line for `package`, which must have a version, to `lines`. */
void locked_print(GString *lines, const Package *package);

/* Adds the packages in `lines`. Fails on a malformed line, or past LOCKED_BYTES_MAX. */
bool locked_add_lines(Locked *locked, Span lines, GError **error);

/* Whether the set has `package`. If its version is empty, any version of it counts. */
bool locked_has(const Locked *locked, const Package *package);

/* Returns the whole set as lines, borrowed. */
const char *locked_lines(const Locked *locked);

/* A registry may redirect the download of a locked package to a signed URL that does not name the
 * package. The edge remembers such a URL with the first function, and recognises the follow-up
 * request with the second. Only the last LOCKED_REDIRECTS_MAX are kept. */
void locked_add_redirect(Locked *locked, const char *url);
bool locked_has_redirect(const Locked *locked, const char *url);
