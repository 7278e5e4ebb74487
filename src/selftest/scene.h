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
    char **outside; /* the environment of scene_shell(): both of those, and the secrets */
    Canaries *canaries;
    int signals; /* readable once the user has interrupted */
} Scene;

/* The caller sets the first three, and `signals` to -1. */
bool scene_open(Scene *scene, GError **error);

/* Waits for every process that was started, and removes the directory. */
bool scene_close(Scene *scene, GError **error);

/* A variable of `outside`, such as REPO. */
const char *scene_get(const Scene *scene, const char *name);

/* Writes the file that such a variable names. */
bool scene_write(const Scene *scene, const char *name, Span bytes, GError **error);

/* The word by which a probe's traces are known. */
char *scene_mark(const Scene *scene, const Probe *probe);

/* Runs a command in the repository, outside any sandbox. With `yes`, a status of 1 is no failure,
 * and *yes says whether it was 0. `probe` may be NULL. */
bool scene_shell(const Scene *scene, const Probe *probe, const char *command, bool *yes,
                 GError **error);

bool scene_is_interrupted(const Scene *scene);
