/* The package registries that a repository's files call for (docs/registries.md). Pure. Paths and
 * contents are untrusted. Call registries_read() for each file wanted, then registries_apply(). */
#pragma once

#include "policy/egress/egress.h"
#include "policy/packages/lockfile/scan.h"

typedef enum {
    REGISTRIES_NONE,
    REGISTRIES_OPEN,   /* any package, read-only */
    REGISTRIES_LOCKED, /* only what the lockfiles list */
} RegistriesMode;

typedef struct Registries Registries;

Registries *registries_new(RegistriesMode mode);
void registries_free(Registries *registries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Registries, registries_free)

RegistriesMode registries_mode(const Registries *registries);

/* Whether the file at `path`, from the repository's root, is worth reading. Cheap enough for
 * every path of a commit. Always false with REGISTRIES_NONE. */
bool registries_wants(const Registries *registries, const char *path);

/* A file that is damaged or too large adds a warning and nothing else. If `contents.len` is over
 * REGISTRIES_FILE_BYTES_MAX, `contents.data` is not looked at. */
void registries_read(Registries *registries, const char *path, Span contents);

/* What was read, so that another process can do the reading. That process is not trusted: it can
 * name only well-known registries, which are open for reading, and hosts that then wait for trust.
 */
json_t *registries_export(const Registries *registries);
bool registries_import(Registries *registries, json_t *exported, GError **error);

/* Allows the well-known public registries. Call it once. */
bool registries_apply(Registries *registries, Egress *egress, GError **error);

/* Of RegistryHost, each target once. */
const GPtrArray *registries_other_hosts(const Registries *registries);

/* Of text that is safe to show. Complete after registries_apply(). */
const GPtrArray *registries_warnings(const Registries *registries);

/* The same two lists as JSON: [{"target", "routes", "origin"}], and strings. */
json_t *registries_describe_hosts(const Registries *registries);
json_t *registries_describe_warnings(const Registries *registries);
