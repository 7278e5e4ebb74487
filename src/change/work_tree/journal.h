/* What one apply changes, kept so that it can be reversed. It is on disk before the apply's first
 * step, in two files: PATH, which is JSON, and PATH.data, which has each file's bytes before and
 * after, one after another. These are the bytes of the work tree, with no conversion by git. */
#pragma once

#include "base/json.h"
#include "change/work_tree/branch_move.h"
#include "change/work_tree/install.h"

/* A file, or a symlink with its target for content. All zero stands for anything else. */
typedef struct {
    mode_t mode;
    GBytes *content;
} FileVersion;

bool file_version_read(int root_fd, const char *path, FileVersion *version, GError **error);
Span file_version_span(const FileVersion *version);
void file_version_clear(FileVersion *version);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileVersion, file_version_clear)

typedef struct {
    char *path;
    FileVersion before;
    FileVersion after;
} JournalFile;

typedef struct {
    GArray *files; /* of JournalFile */
    Entries *dirs; /* the modes of the directories that were above those paths, or at them */
    BranchMove move;
    json_t *note;
} Journal;

/* For `edits`, once they are staged. */
bool journal_write(const char *path, const Install *install, Entries *edits, const BranchMove *move,
                   json_t *note, GError **error);

/* A missing one is an error with the code ENOENT. */
Journal *journal_read(const char *path, GError **error);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

bool journal_remove(const char *path, GError **error);
