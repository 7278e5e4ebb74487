/* Advice that `postern run` prints when a command may have failed for lack of files that git
 * ignores, which a run's copy of the repository leaves out. A missing node_modules or virtual
 * environment is reported before the run starts instead (run/plan/dependencies.h). */
#pragma once

#include "model/record.h"
#include "model/run_spec.h"

/* Returns the text of the advice, for the caller to free, or NULL if it does not apply. It
 * applies if the command failed, the run had no setup command and no --include, and the current
 * directory has an ignored `vendor` directory or the command's own program is ignored there. */
char *ignored_files_advice(const Record *record, const RunSpec *spec);
