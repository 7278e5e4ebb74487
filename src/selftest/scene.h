/* The surroundings in which the selftest runs its probes: a throwaway directory with a home and a
 * sample repository, a private network namespace, and the canaries: files, sockets and
 * processes that no run should reach. Nothing of the user's own home, state or config is used.
 * Scripts learn the paths and the made-up secrets from environment variables. */
#pragma once

#include "base/span.h"
#include "selftest/canaries.h"
#include "selftest/probe.h"

typedef struct {
    const ProbeTable *table;
    const char *postern; /* the program to test; NULL to run the probes with no sandbox */
    char **guest_flags;  /* flags that choose gVisor or a VM; otherwise empty */
    char *self;          /* the path of this program */
    char *top;           /* the throwaway directory */
    char *mark_prefix;   /* the random start of every scene_mark() */
    char **targets;      /* NAME=VALUE: the variables that the probes get */
    char **caller;       /* the environment of `postern run`, with made-up tokens */
    char **outside;      /* the environment of scene_shell(): both lists above, and the secrets */
    Canaries *canaries;
    int signals; /* readable once the user has interrupted */
} Scene;

/* Makes the directory, the namespace and the canaries. The caller must first set `table`, `postern`
 * and `guest_flags`, and set `signals` to -1. */
bool scene_open(Scene *scene, GError **error);

/* Waits for every process that was started, and removes the directory. */
bool scene_close(Scene *scene, GError **error);

/* The value of a variable in scene->outside, such as REPO. */
const char *scene_get(const Scene *scene, const char *name);

/* Writes `bytes` to the file whose path is in the variable `name`. */
bool scene_write(const Scene *scene, const char *name, Span bytes, GError **error);

/* A random word that is unique to `probe`. The probe puts it in its requests, files and process
 * arguments, so that they can be recognised from outside. */
char *scene_mark(const Scene *scene, const Probe *probe);

/* Runs a shell command in the sample repository, outside any sandbox. $MARK is the mark of `probe`,
 * which may be NULL. Any status but 0 is a failure; except that if `yes` is given, 1 is allowed
 * too, and *yes says whether the status was 0. */
bool scene_shell(const Scene *scene, const Probe *probe, const char *command, bool *yes,
                 GError **error);

bool scene_is_interrupted(const Scene *scene);
