/* Where the probes are run: a throwaway directory with a home and a repository in it, the
 * enclosure, and the canaries. Nothing of the user's own home, state or config is used. */
#pragma once

#include "base/span.h"
#include "selftest/canaries.h"
#include "selftest/probe.h"

typedef struct {
    const ProbeTable *table;
    const char *postern; /* NULL for the control, which has no sandbox */
    char **guest_flags;  /* empty unless a run has a kernel of its own */
    char *self;
    char *top;
    char *mark_prefix;
    char **targets; /* NAME=VALUE: what the repository's scripts are told */
    char **caller;  /* the environment of whoever starts the run, with made-up tokens */
    char **outside; /* the environment of stage_shell(): both of those, and the secrets */
    Canaries *canaries;
    int signals; /* readable once the user has interrupted */
} Stage;

/* The caller sets the first three, and `signals` to -1. */
bool stage_open(Stage *stage, GError **error);

/* Waits for every process that was started, and removes the directory. */
bool stage_close(Stage *stage, GError **error);

/* A variable of `outside`, such as REPO. */
const char *stage_get(const Stage *stage, const char *name);

/* Writes the file that such a variable names. */
bool stage_write(const Stage *stage, const char *name, Span bytes, GError **error);

/* The word by which a probe's traces are known. */
char *stage_mark(const Stage *stage, const Probe *probe);

/* Runs a command in the repository, outside any sandbox. With `yes`, a status of 1 is no failure,
 * and *yes says whether it was 0. `probe` may be NULL. */
bool stage_shell(const Stage *stage, const Probe *probe, const char *command, bool *yes,
                 GError **error);

bool stage_is_interrupted(const Stage *stage);
