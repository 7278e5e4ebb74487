/* Remembers which blob each file of the user's work tree gave, so that an unchanged file is neither
 * read nor stored again.
 *
 * A file is known by its stamp (file_stamp.h). The blobs are loose objects in the view that was
 * last made, from which the next view takes them by hard links. If the cache or that view is lost,
 * the files are read again. */
#pragma once

#include "workspace/git/work_tree.h"
#include "workspace/store/store.h"

typedef enum {
    FILES_CONVERTED, /* as the user's `git add` would store them */
    FILES_VERBATIM,
} FileReading;

typedef struct FileCache FileCache;

/* Examines the paths of `known`, which is as for work_tree_read(). It runs no git. */
FileCache *file_cache_open(const Store *store, FileReading reading, Entries *known, GError **error);

/* Whether the entry of every path is known without reading a file. */
bool file_cache_is_complete(const FileCache *cache);

/* Puts the blob of every path in `objects_dir`, and reads only the files that it must. `tree` and
 * `plain` both use that object directory; `plain` is a git with none of the user's settings. */
bool file_cache_fill(FileCache *cache, const WorkTree *tree, const Git *plain,
                     const char *objects_dir, GError **error);

/* What is at each path, once the cache is complete or filled. */
Entries *file_cache_entries(const FileCache *cache);

/* `view` has the blobs. If this fails, the next start is slower. */
void file_cache_save(const FileCache *cache, const char *view);

void file_cache_free(FileCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileCache, file_cache_free)
