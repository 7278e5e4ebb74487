/* The JSON messages between the supervisor and postern-review, the confined helper that reads
 * everything untrusted in a code review. A request's "operation" is "prepare" or "check".
 *
 * "prepare" comes before the reviewer runs, and writes the files named below. It has:
 * - "dir", an empty directory to write in;
 * - "objects_dir" and "shallow_file" of the repository, and the commits "base" and "head";
 * - "ignore", "max_files" and "max_lines", from the `review` settings;
 * - "agent", if the reviewer is one: {"hide" (see export.h), "instructions", "title", "body"}.
 * It answers {"files": [{"path", "old_path", "binary"}]}, or {"skipped": REASON}.
 *
 * "check" comes afterwards. The diff and the reviewer's output are passed as descriptors. It has:
 * - "files", from that answer, and "root", the path of the checkout that the reviewer saw;
 * - "member", the member of the output that has the findings. If it is empty, they are somewhere in
 *   an agent's prose, and if it is absent, they are the whole output;
 * - "links", "min_severity", "max_comments" and "max_findings", from the settings;
 * - for a pull request, "key", which identifies this review, and "marks", the REVIEW_MARK lines of
 *   Postern's earlier reviews.
 * It answers with "body" and inline "comments" for GitHub; "fallback", a body with every finding in
 * case the comments are refused; "summary" and "findings" as plain text; "tally", a sentence with
 * the counts; and "dropped", the reasons why findings were invalid. */
#pragma once

#include "base/helper.h"

/* Paths relative to the "dir" of a "prepare" request. */
#define REVIEW_REPO "repo"
#define REVIEW_INPUT "input"
#define REVIEW_DIFF "input/change.diff"
#define REVIEW_PROMPT "input/prompt.txt"

/* The last line of a posted review is this text, the review's key, the fingerprint of each finding,
 * and ")". GitHub does not show the line, and a later review reads it to avoid repeating
 * findings. */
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
