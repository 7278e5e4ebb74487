/* Remembers which git blob each file in the user's work tree gave at the last start of a run, so
 * that an unchanged file is neither read nor stored again. work_view.c uses it for uncommitted
 * files, and for the content of submodules and Git LFS.
 *
 * A file counts as unchanged while its stamp (file_stamp.h) is the same. The blobs are loose
 * objects in the object directory that was made for the last run (a "view", see store.h), and the
 * next one gets them by hard links. If this cache or that view is lost, the files are read
 * again. */
#pragma once

#include "workspace/git/work_tree.h"
#include "workspace/store/store.h"

/* How a file becomes a blob. Each way has a cache of its own. */
typedef enum {
    FILES_CONVERTED, /* as the user's `git add` would store them */
    FILES_VERBATIM,  /* byte for byte */
} FileReading;

typedef struct FileCache FileCache;

/* Loads the cache, and checks which of the paths in `known` are unchanged. `known` has HEAD's entry
 * for each path that is wanted. Runs no git. */
FileCache *file_cache_open(const Store *store, FileReading reading, Entries *known, GError **error);

/* Whether the entry of every path is known without reading a file. */
bool file_cache_is_complete(const FileCache *cache);

/* Puts the blob of every path in `objects_dir`, and reads only the files that it must, through
 * `tree`. `plain` is a git with none of the user's settings. Both must write to `objects_dir`. */
bool file_cache_fill(FileCache *cache, const WorkTree *tree, const Git *plain,
                     const char *objects_dir, GError **error);

/* The entry of each path. Valid if the cache is complete, or after file_cache_fill(). */
Entries *file_cache_entries(const FileCache *cache);

/* Saves the cache for the next run. `view` is the object directory that now has the blobs. A
 * failure is not reported, since it only makes the next start slower. */
void file_cache_save(const FileCache *cache, const char *view);

void file_cache_free(FileCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileCache, file_cache_free)
