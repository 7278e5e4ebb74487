/* One run, from its policy to its record. */
#pragma once

#include "model/exit_codes.h"
#include "model/observer.h"
#include "policy/policy.h"
#include "workspace/workspace.h"

/* For a run that Postern makes for a purpose of its own, with no repository and none of the user's
 * streams. */
typedef struct {
    const char *purpose;
    const Config *config; /* all of it: no file is read */
    const MountPlan *mounts;
    const char *cwd;
    const char *written_dir;     /* on the host; it counts against the disk limit */
    const char *program;         /* what the command will execute */
    const Workspace *registries; /* it may use those that this one's base names; or NULL */
    const Isolation *isolation;  /* that of the run which it serves; NULL to go by `config` */
    const Config *whole;         /* the config that `config` was narrowed from, if an agent runs */
} InternalRun;

/* For a run that has no command of its own; see state/thread_files.h. */
typedef struct {
    const char *id; /* of an idle one to wake; NULL for a new one */
    const json_t *recipe;
    void (*ready)(const char *id);
} ThreadStart;

/* Lists end with NULL, or are NULL. */
typedef struct {
    char **command;
    char **repos;         /* paths, URLs or OWNER/NAME */
    bool repo_is_implied; /* it is the current one, since none was named */
    char *project;        /* in place of those */
    char *ref;
    char **includes;
    char *config_path; /* NULL for the operator's usual file */
    Config *settings;  /* those of the flags */
    bool attended;     /* someone is at a terminal, so there is no time limit by default */
    bool nested;
    gboolean accepts_exposure;
    bool apply;   /* a change set that passes, if the command succeeded */
    char *branch; /* the same, onto this new branch */
    json_t
        *pull_request; /* the same, into one that is wanted so (publish/publication.h); or NULL */
    bool commits;      /* `apply` also puts the commits on the current branch */
    gboolean push;     /* the run may push, and write with gh */
    char *push_branch; /* for those two; NULL for the default */
    const InternalRun *internal; /* or NULL */
    const ThreadStart *thread;   /* or NULL */
    const json_t *earlier;       /* the record of a run to go on from, or NULL */
} RunOptions;

/* Returns the record, which is saved and has the "exit_code". If a wall could not be built, its
 * status is "failed" and the command has not started. NULL if not even that could be kept, or if a
 * thread could not be woken: with the code ERROR_BUSY if another process has it. */
json_t *run_execute(const char *state, const RunOptions *options, const Observer *observer,
                    GError **error);

/* Goes only as far as the policy that such a run would have, and leaves no record. The command may
 * be empty. */
Policy *run_rehearse(const char *state, const RunOptions *options, const Observer *observer,
                     GError **error);

/* The same, but it runs the setup, and returns the record that it has by then. */
json_t *run_warm(const char *state, const RunOptions *options, const Observer *observer,
                 GError **error);
