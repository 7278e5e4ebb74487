/* The gate's check for secrets in a change set. It reports the secrets that a change brings in, and
 * not those that were in the repository before. judge.c calls it for each new commit.
 *
 * A secret is not new if it is in something that the commit replaces:
 *  - the old name or content of a path that the commit changes, in a parent or in the base;
 *  - a commit of the base's history that the run dropped, as an amend or a rebase does.
 * Commits are judged oldest first, so a secret in any of these is the user's own, or has been
 * reported already. To save time, these are not read until a secret is found. */
#pragma once

#include "gate/diff.h"
#include "gate/report.h"

typedef struct Leaks Leaks;

/* Borrows all of its arguments. An old version of a file that is over `file_bytes` is not read,
 * so every secret in the new version counts as new. */
Leaks *leaks_new(Repo *repo, const History *history, Scanner *scanner, size_t file_bytes,
                 Report *report);
void leaks_free(Leaks *leaks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leaks, leaks_free)

/* Starts on a commit. `changes`, an array of Change, lists the paths that it changes. `others`, an
 * array of Node or NULL, has the root trees, apart from its first parent's, that it replaces. Both
 * are borrowed until the next call. */
void leaks_begin(Leaks *leaks, const GPtrArray *changes, const GArray *others);

/* These add a finding for each new secret in a commit's message or header, in the name of a changed
 * path, and in a file's content. `place` is the commit and path that a finding will name. They
 * return false only if the search failed. */
bool leaks_check_commit(Leaks *leaks, const Oid *commit, GError **error);
bool leaks_check_path(Leaks *leaks, const Change *change, Place place, GError **error);
bool leaks_check_content(Leaks *leaks, Span content, Place place, GError **error);

/* Checks a summary or a pull request's text. That has no earlier version, so every secret
 * counts. */
bool leaks_check_text(Scanner *scanner, Span text, Report *report, GError **error);
