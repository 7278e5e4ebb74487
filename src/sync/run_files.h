/* Carries one of the user's edits into the work tree of a live run, by a three-way merge of bytes.
 * The run's file is read from outside, and replaced from inside the sandbox
 * (sandbox/init/file_service.h). The run may be writing it at any moment. */
#pragma once

#include "change/work_tree/file_version.h"
#include "state/run_connection.h"

typedef struct {
    const RunConnection *connection; /* after RUN_REQUEST_SYNC */
    const char *top;                 /* the path of the work tree in the sandbox */
    const char *scratch_dir;
    const char *kept_dir; /* gets each file that run_files_replace() replaces */
} RunFiles;

/* Makes the edit from `before` to `after` in the run's file `path`, unless the run has it already.
 * *waits is set to NULL if the run has the edit afterwards, and otherwise to a WAITS_ reason. Fails
 * only if it is unknown whether the file was replaced, or no file can be. */
bool run_files_merge(const RunFiles *files, const char *path, const FileVersion *before,
                     const FileVersion *after, const char **waits, GError **error);

/* As run_files_merge(), but makes the run's file `version`, whatever it is now. */
bool run_files_replace(const RunFiles *files, const char *path, const FileVersion *version,
                       const char **waits, GError **error);
