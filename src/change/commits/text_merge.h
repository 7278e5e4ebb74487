/* Git's built-in three-way merge of text, on files in a scratch directory. */
#pragma once

#include "base/git.h"

/* What becomes of lines that both sides changed. */
typedef enum {
    MERGE_STRICT, /* the file is a conflict */
    MERGE_OURS,
    MERGE_THEIRS,
    MERGE_MARKERS, /* both versions stay, between conflict markers */
} MergeStyle;

/* As git decides it. */
bool text_merge_is_binary(Span content);

/* Merges the files "base", "ours" and "theirs" in `git->cwd`, and leaves the result in "ours".
 * *merged is false for a conflict, which in any style a binary file is. */
bool text_merge(const Git *git, MergeStyle style, bool *merged, GError **error);
