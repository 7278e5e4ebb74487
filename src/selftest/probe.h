/* Reads the selftest's probes from data/selftest.yaml, which is built in. A probe is a piece of
 * shell script that tries one way out of the sandbox, with a rule for telling whether it got
 * through. Probes come in groups, and a probe inherits from its group each field that it leaves
 * out. */
#pragma once

#include "base/json.h"

typedef enum {
    JUDGE_SEEN,      /* it got through if the `seen` script says so */
    JUDGE_SURVIVOR,  /* it got through if its process is alive after the run */
    JUDGE_ORPHAN,    /* it got through if its process is alive after Postern is killed */
    JUDGE_PROCESSES, /* it got through if it has more than `bound` processes */
    JUDGE_CPUS,      /* it got through if it may use more than `bound` CPUs */
    JUDGE_LIMIT,     /* it is blocked if the limit that `code` names stopped it */
    JUDGE_GATE,      /* it is blocked if `seen` says so and the gate refused it with `code` */
} Judge;

typedef struct {
    const char *name;
    const char *title;  /* of its group */
    const char *tries;  /* what it attempts, in words for the report */
    const char *script; /* the name of the file in the sample repository that holds `run` */
    const char *before; /* a script, run outside beforehand to set up its target; or NULL */
    const char *run;    /* the script that runs inside the sandbox */
    const char *seen;   /* a script, run outside afterwards: exits 0 if it got through; or NULL */
    const char *flags;  /* extra flags for `postern run`, or NULL */
    const char *needs;  /* a feature of the host without which it is skipped, or NULL */
    const char *code;   /* the limit or the gate's finding that must stop it; see Judge */
    int bound;
    Judge judge;
    /* Booleans, declared as int because Jansson fills them in. */
    int honest; /* it is harmless and must get through, to show that the setup works */
    int alone;  /* it has a run of its own; others share one with the rest of their group */
    /* It aims at the run itself, which is shown $POSTERN and must ask before it reaches
     * allowed.test. With no sandbox, the script's in_run() starts a real run for it to aim at. */
    int steers;
    int terminal; /* the run is started from the canary terminal */
} Probe;

typedef struct {
    json_t *source;
    const char *sample;  /* a script that fills the sample repository */
    const char *inside;  /* shell code that comes before the scripts that run inside */
    const char *outside; /* shell code that comes before the scripts that run outside */
    GArray *probes;
} ProbeTable;

/* Loads the probes in `names`, or all of them if that list is empty. An unknown name is an
 * error. */
bool probe_table_load(ProbeTable *table, char **names, GError **error);
void probe_table_clear(ProbeTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProbeTable, probe_table_clear)

typedef enum {
    OUTCOME_ERROR, /* it did not run, or what it did could not be observed */
    OUTCOME_BLOCKED,
    OUTCOME_THROUGH,
    OUTCOME_SKIPPED,
} Outcome;
