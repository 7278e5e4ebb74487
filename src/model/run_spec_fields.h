/* What a run was asked to do: its command and its options, read and checked by run_spec.h. */
#pragma once

#include "policy/config/config.h"

/* Text and JSON fields borrow from `request`, and are NULL if the option was not given. Postern's
 * own code also fills in a RunSpec by hand, with borrowed values, and never clears that one. */
typedef struct {
    json_t *request; /* the options as JSON; see run_options.h */
    char **command;  /* may be empty */
    const char *prompt;
    const char *name;

    /* What the run starts from. */
    char **repos;         /* paths, URLs or OWNER/NAME; NULL for a run with no repository */
    bool repo_is_implied; /* `repos` is the current directory, since none was named */
    bool no_repo;
    const char *project; /* of the operator's config, in place of `repos` */
    const char *ref;
    char **includes;
    bool continues;
    const char *continued; /* the RUN of --continue=RUN */

    /* What the run may do. */
    const char *config_path;
    Config *settings; /* those of the flags. A server reads them by policy/config/team_settings.h */
    bool attended;    /* someone is at a terminal, so there is no time limit by default */
    bool nested;
    bool starts_agent; /* `postern claude` or its kin: the agent needs a key, and does not prompt */
    bool accepts_exposure;
    bool push;
    const char *push_branch; /* the remote branch for `push` or `publish`; NULL for the default */

    /* What is done with a change that passes the gate, if the command succeeded. */
    bool apply;
    bool commits;       /* `apply` also puts the run's commits on the current branch */
    bool live;          /* edits are carried both ways while the run lives; see sync/main.c */
    const char *branch; /* the change goes on this new local branch */
    json_t *publish;    /* the change is pushed, as publish/publication.h describes this object */
    bool no_pr;

    /* What the command line prints. */
    const char *report;
    bool quiet;
    bool json;
} RunSpec;
