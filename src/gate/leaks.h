/* The gate's check for secrets in a change set. It reports the secrets that a change brings in, and
 * not those that were in the repository before. judge.c calls it for each new commit.
 *
 * "Before" is what the current commit replaces: the old names and contents of the paths that it
 * changes, their contents in its other parents and in the base, and the commits that were amended
 * or rebased. Parents are judged first, so each of those is trusted or has been reported. They are
 * read only once a secret has been found. */
#pragma once

#include "gate/diff.h"
#include "gate/report.h"

typedef struct Leaks Leaks;

/* Borrows all of its arguments. An old file of more than `file_bytes` is not read, and so excuses
 * no secret. */
Leaks *leaks_new(Repo *repo, const History *history, Scanner *scanner, size_t file_bytes,
                 Report *report);
void leaks_free(Leaks *leaks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leaks, leaks_free)

/* Starts on a commit. `changes` and `others` are the result and the `others` of its Diff (diff.h),
 * and are borrowed until the next call. */
void leaks_begin(Leaks *leaks, const GPtrArray *changes, const GArray *others);

/* These add a finding for each new secret in a commit's message or header, in the name of a changed
 * path, and in a file's content. They return false only if the search failed. */
bool leaks_check_commit(Leaks *leaks, const Oid *commit, GError **error);
bool leaks_check_path(Leaks *leaks, const Change *change, Place place, GError **error);
bool leaks_check_content(Leaks *leaks, Span content, Place place, GError **error);

/* Checks a summary or a pull request's text. That has no earlier version, so every secret
 * counts. */
bool leaks_check_text(Scanner *scanner, Span text, Report *report, GError **error);
