/* What passes between the supervisor and postern-review, which reads all that is untrusted in a
 * review.
 *
 * "prepare" has "dir", an empty one to write in, "objects_dir", "shallow_file", "base", "head",
 * "ignore", "max_files", "max_lines" and, if an agent is to run, "agent": {"hide", "instructions",
 * "title", "body"}. It writes the files below, and answers {"files": [{"path", "old_path",
 * "binary"}]} or {"skipped"}.
 *
 * "check" has those "files", "member" (where in the result the findings are; empty if
 * they are in an agent's words), "root" (the checkout's path), "links",
 * "min_severity", "max_comments", "max_findings", and for a pull request "key" and the "marks" of
 * our earlier reviews. The diff and the result come as descriptors. It answers {"body", "comments",
 * "fallback", "summary", "findings", "tally", "dropped"}. */
#pragma once

#include "base/helper.h"

#define REVIEW_REPO "repo"
#define REVIEW_INPUT "input"
#define REVIEW_DIFF "input/change.diff"
#define REVIEW_PROMPT "input/prompt.txt"

/* The last line of a review is this, the key, the fingerprints and ")". Markdown shows nothing for
 * it. */
#define REVIEW_MARK "[postern-review]: # ("

enum {
    REVIEW_FD_DIFF = HELPER_FD_FIRST,
    REVIEW_FD_RESULT,
};

enum {
    REVIEW_CPU_SECONDS = 120,
    REVIEW_DIFF_BYTES_MAX = 4 << 20,
    REVIEW_RESULT_BYTES_MAX = 2 << 20,
    REVIEW_TREE_FILES_MAX = 500000,
    REVIEW_TREE_MIB_MAX = 4096,
};
