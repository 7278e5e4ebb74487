/* Reads a request into a RunSpec, and checks that its options go together. The command line, the
 * remote client, the server and a worker's job all do so here, by the table of run_options.h. */
#pragma once

#include "model/run_options.h"
#include "model/run_spec_fields.h"

/* Fills `spec` from the options of `request` that `form` takes, and keeps a reference to `request`.
 * An error names the options at fault as that form spells them. Clear `spec` even after a failure.
 */
bool run_spec_read(RunSpec *spec, json_t *request, RunForm form, GError **error);

void run_spec_clear(RunSpec *spec);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunSpec, run_spec_clear)

/* The options that a server takes, as the body of a request to its API. */
json_t *run_spec_for_server(const RunSpec *spec);

/* Whether a change that passes is to be applied, put on a branch or published. */
bool run_spec_delivers(const RunSpec *spec);

/* For a follow-up in a thread that was started with `made`: the first flag of `given` that could no
 * longer take effect, or NULL. The caller frees it. */
char *run_spec_find_new_flag(const RunSpec *given, const RunSpec *made);
