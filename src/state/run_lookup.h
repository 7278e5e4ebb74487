/* Finds the runs that a person means: by the RUN argument of a command, or by where they are. */
#pragma once

#include "model/record.h"

/* Returns the run's id. `word` is a name (run_names.h), an id, the start of exactly one id, or
 * "last". "last" is the newest run, but passes over the runs of other repositories if the current
 * repository has any. */
char *run_lookup(const char *state, const char *word, GError **error);

/* Whether `record` is of a user's run whose sandbox was built, in the repository that contains
 * `dir`. A NULL `dir` matches a run with no repository. */
bool run_started_in(const Record *record, const char *dir);

/* The runs of one repository, also from before it was moved. A zeroed scope has every run. */
typedef struct {
    char *top;
    char *identity;
} RunScope;

/* The scope of the repository around the current directory. Outside one, it has every run. */
RunScope run_scope_here(void);
void run_scope_clear(RunScope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunScope, run_scope_clear)

bool run_scope_has(const RunScope *scope, const Record *record);
