/* The options that a run was started with, for `postern resume` and for waking a thread. They are
 * in runs/ID/options.json:
 *
 *     {"cwd": PATH, "starts_agent": BOOL, "flags": {FLAG: true | TEXT | [TEXT...]}}
 *
 * Each TEXT is escaped as in C. The options that are for one run only (`is_once` in
 * model/run_options.h) are left out. The file has no value of --env NAME=VALUE, since any may be a
 * secret: it has {"sealed": NAME}, and the value is sealed with the run's secrets
 * (credentials/run_secrets.h). */
#pragma once

#include "model/run_spec.h"

/* Writes the file, and appends to `to_seal`, a list of Secret, the values that the caller must
 * seal. With `durable`, the file is on disk on return. */
bool saved_options_store(const char *state, const char *id, const RunSpec *spec, bool durable,
                         GPtrArray *to_seal, GError **error);

bool saved_options_exist(const char *state, const char *id);

typedef struct {
    json_t *request; /* for run_spec_read(); it has no command */
    char *cwd;       /* where the run was started, which paths in `request` are relative to */
    bool starts_agent;
} SavedOptions;

/* Loads the options that `form` takes. If a value cannot be unsealed, the variable of that name is
 * used, and it is an error if that is not set. Clear `options` even after a failure. */
bool saved_options_load(const char *state, const char *id, RunForm form, SavedOptions *options,
                        GError **error);

void saved_options_clear(SavedOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SavedOptions, saved_options_clear)
