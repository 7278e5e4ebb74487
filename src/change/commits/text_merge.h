/* Merges three versions of a text file with `git merge-file`, for apply and undo. It works on plain
 * files in a scratch directory, so no merge driver or attribute applies. */
#pragma once

#include "base/git.h"

/* What becomes of lines that both sides changed. */
typedef enum {
    MERGE_STRICT,  /* the file is a conflict */
    MERGE_OURS,    /* our lines win */
    MERGE_THEIRS,  /* their lines win */
    MERGE_MARKERS, /* both versions stay, between conflict markers */
} MergeStyle;

/* Whether git would call `content` binary, which it does if there is a NUL near the start. */
bool text_merge_is_binary(Span content);

/* Merges the files named "base", "ours" and "theirs" in `git->cwd`, and leaves the result in
 * "ours". A conflict is no error, and sets *merged to false. A binary file is a conflict in every
 * style. */
bool text_merge(const Git *git, MergeStyle style, bool *merged, GError **error);
