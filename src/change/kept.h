/* The results of a run beside its change. They are stored as the run left them, and gated only when
 * one is asked for. The record lists them:
 *
 *   "kept"       {"kind", "name"}; one that is commits also has the "result" of verdict.h
 *   "not_kept"   {"name", "reason"}; "not_kept_omitted" counts those past the end of that list */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "state/state.h"
#include "workspace/workspace.h"

/* In a run's directory. */
#define RUN_KEPT_PACK "kept.pack"
#define RUN_KEPT_FILES "files"

/* What capture could not pack of a result, as the gate's findings; NULL if it packed everything. No
 * name in them has one of the `secrets`. */
json_t *kept_describe_flaws(const CapturedResult *result, const GPtrArray *secrets);

/* Stores all but the change, and sets those members of the record. `pack_path` is capture's pack of
 * the other results, and is moved. */
bool kept_store(const char *state, const Workspace *workspace, const Captured *captured,
                const char *pack_path, const GPtrArray *secrets, Record *record, GError **error);

/* For a record that leaves this machine without the run's directory: lists it all as not kept. */
void kept_give_up(Record *record);

/* Gates the kept commits called `name`, and returns a record of that result alone, as
 * judgement_make() fills it in. *pack_path is in `scratch`. */
Record *kept_judge(const char *state, const Record *record, const char *name,
                   const Scratch *scratch, char **pack_path, GError **error);
