/* One version of a file, as the exact bytes in a work tree, with no conversion by git. Undo and
 * sync work with these. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <sys/types.h>

/* The mode and content of a file, or of a symlink, whose content is its target. A mode of 0 means
 * that the path has neither. */
typedef struct {
    mode_t mode;
    GBytes *content;
} FileVersion;

/* Reads what is at `path`, below `root_fd`, into `version`, which starts zeroed. It follows no
 * symlink. The content is mapped, so the tree must be a trusted one. */
bool file_version_read(int root_fd, const char *path, FileVersion *version, GError **error);

/* As file_version_read(), for a tree that a run is writing: the content is copied. A file of more
 * than `limit` bytes is an ERROR_TOO_LARGE. */
bool file_version_copy(int root_fd, const char *path, size_t limit, FileVersion *version,
                       GError **error);

/* Returns another reference to the same content. */
FileVersion file_version_share(const FileVersion *version);

Span file_version_span(const FileVersion *version);

/* Whether the two are of the same kind and have the same bytes. Permissions do not count. */
bool file_version_same_content(const FileVersion *a, const FileVersion *b);

/* Merges the versions `sides`, which are the common ancestor, ours and theirs, in the temporary
 * directory `dir`. Leaves `merged` empty on a conflict, or if one of them is no regular file. */
bool file_version_merge(const char *dir, const FileVersion *const sides[3], FileVersion *merged,
                        GError **error);

/* Returns the permissions `old`, made executable or not as `is_executable` says. */
mode_t file_version_permissions(mode_t old, bool is_executable);

void file_version_clear(FileVersion *version);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileVersion, file_version_clear)

/* Maps the open file `fd`, whose `path` is for the error. */
GBytes *file_version_map(int fd, const char *path, GError **error);
