/* A run may leave more than its main change: other branches, stashes and worktrees, and files that
 * git ignores. These "kept results" are stored in the run's directory just as the run left them, so
 * they are untrusted. The gate judges one only when the user asks for it with --ref.
 *
 * The record lists them in `kept`. `not_kept` lists what could not be stored and why, and
 * `not_kept_omitted` counts what did not fit in that list. */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "state/state.h"
#include "workspace/workspace.h"

/* Names in runs/ID: the pack of the results that are commits, and the directory of those that are
 * files. */
#define RUN_KEPT_PACK "kept.pack"
#define RUN_KEPT_FILES "files"

/* Returns what could not be packed of `result`, such as a file that is too large, as an array of
 * findings in the gate's form; NULL if everything was packed. The values of `secrets` are hidden in
 * it. */
json_t *kept_describe_flaws(const CapturedResult *result, const GPtrArray *secrets);

/* Stores every result in `captured` but the main change, and replaces the record's lists.
 * `pack_path` is the pack of those results, and is moved into the run's directory. After a failure
 * the record is unchanged. */
bool kept_store(const char *state, const Workspace *workspace, const Captured *captured,
                const char *pack_path, const GPtrArray *secrets, Record *record, GError **error);

/* Moves every result in the record's `kept` to `not_kept`. A worker does this because it sends the
 * server the record, and not the stored results. */
void kept_list_as_not_kept(Record *record);

/* Has the gate judge the kept branch, stash or worktree called `name`. Returns a new record with
 * only the fields that judgement_make() sets. Sets *pack_path to the pack of its change set, which
 * is in `scratch`. */
Record *kept_judge(const char *state, const Record *record, const char *name,
                   const Scratch *scratch, char **pack_path, GError **error);
