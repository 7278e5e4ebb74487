/* Finds the package registries that a repository needs, from its lockfiles, manifests and registry
 * settings, and allows them in the run's network policy (docs/registries.md). The paths and
 * contents of those files are not trusted. This module does no I/O.
 *
 * The supervisor picks files with registries_wants(). The confined helper postern-reader calls
 * registries_read() on each, and returns registries_export(). The supervisor passes that to
 * registries_import(), and then calls registries_apply(). */
#pragma once

#include "policy/egress/egress.h"
#include "policy/packages/lockfile/scan.h"

typedef enum {
    REGISTRIES_NONE,
    REGISTRIES_OPEN,   /* any package, read-only */
    REGISTRIES_LOCKED, /* only the packages that the lockfiles list */
} RegistriesMode;

typedef struct Registries Registries;

Registries *registries_new(RegistriesMode mode);
void registries_free(Registries *registries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Registries, registries_free)

RegistriesMode registries_mode(const Registries *registries);

/* Whether the file at `path`, relative to the repository's root, is worth reading. It is cheap
 * enough to call for every path of a commit, and is always false with REGISTRIES_NONE. */
bool registries_wants(const Registries *registries, const char *path);

/* Adds what the file at `path` needs. A file that is damaged or too large adds only a warning. If
 * `contents.len` is over REGISTRIES_FILE_BYTES_MAX, `contents.data` is not looked at. */
void registries_read(Registries *registries, const char *path, Span contents);

/* Returns all that has been read, as JSON for registries_import() in another process. */
json_t *registries_export(const Registries *registries);

/* Adds a result of registries_export(). The process that made it need not be trusted: it can name
 * only well-known registries, which are opened for downloads alone, and other hosts, which wait for
 * `postern trust`. */
bool registries_import(Registries *registries, json_t *exported, GError **error);

/* Adds read-only rules to `egress` for the well-known public registries that are needed. Call it
 * once. */
bool registries_apply(Registries *registries, Egress *egress, GError **error);

/* Returns the hosts that the files name and that are not well-known registries, as a borrowed array
 * of RegistryHost. No target is listed twice. */
const GPtrArray *registries_other_hosts(const Registries *registries);

/* Returns the warnings, as a borrowed array of strings that are safe to show. It is complete after
 * registries_apply(). */
const GPtrArray *registries_warnings(const Registries *registries);

/* Returns registries_other_hosts() as a JSON array of {"target", "routes", "origin"}. */
json_t *registries_describe_hosts(const Registries *registries);

/* Returns registries_warnings() as a JSON array. */
json_t *registries_describe_warnings(const Registries *registries);
