/* A Launch is everything that the supervisor is given to start one run: the user's options, the
 * kind of run, and where its credentials come from. The command line, a worker's job, a setup or a
 * review fills one in and passes it to run_execute() in run.h. All of it is trusted. */
#pragma once

#include "credentials/source.h"
#include "model/observer.h"
#include "model/record.h"
#include "model/run_spec.h"
#include "policy/config/isolation.h"
#include "policy/policy.h"
#include "workspace/workspace.h"

typedef enum {
    MODE_COMMAND,     /* runs the command to its end */
    MODE_NEW_THREAD,  /* starts a sandbox that stays up for commands; see state/thread_files.h */
    MODE_WAKE_THREAD, /* starts the sandbox of an idle thread again */
    MODE_SETUP,       /* runs a repository's setup command on behalf of another run */
    MODE_REVIEW,      /* runs the agent of a code review */
} RunMode;

/* For MODE_SETUP and MODE_REVIEW, the runs that Postern starts for its own purposes. Such a run has
 * no repository, and is not connected to the user's stdin, stdout or stderr. */
typedef struct {
    const Config *config;    /* the run's complete config; no config file is read */
    const MountPlan *mounts; /* the directories that the run works on */
    const char *cwd;         /* in the sandbox */
    const char *written_dir; /* the host directory that the run writes; the disk limit covers it */
    const char *program;     /* what the shell command will execute; the sandbox must show it */
    /* For a setup: the workspace whose lockfiles say which package registries may be reached. */
    const Workspace *registries;
    const Isolation *isolation; /* for a setup: the back end of the run that needs the setup */
    /* For a review: the user's config, of which `config` is a part. */
    const Config *full_config;
    /* For a setup: the registries that it may read with the user's logins. */
    const struct PrivateRegistries *private_registries;
} InternalRun;

/* For MODE_NEW_THREAD and MODE_WAKE_THREAD. */
typedef struct {
    const char *id;                /* of the idle thread to start again; NULL for a new thread */
    void (*ready)(const char *id); /* called once the thread accepts commands */
} ThreadStart;

/* For a run that a server has given to a worker. The worker has fetched its repository already. */
typedef struct {
    const char *id;     /* the server's id for the run */
    int feed;           /* a descriptor that gets the output as it comes; see output_log_feed() */
    const char *server; /* the server's URL */
    const char *scope;  /* a token for reading the project's earlier conversations, or NULL */
} Assignment;

/* A Launch borrows everything that it points to. */
typedef struct {
    RunMode mode;
    RunSpec spec; /* the command and the user's options */
    const CredentialSource *credentials;
    const Assignment *assignment; /* NULL on a person's own machine */
    const Record *earlier;        /* the run that this one follows up, or NULL */
    InternalRun internal;
    ThreadStart thread;
} Launch;

static inline bool launch_is_thread(const Launch *launch)
{
    return launch->mode == MODE_NEW_THREAD || launch->mode == MODE_WAKE_THREAD;
}

static inline bool launch_is_internal(const Launch *launch)
{
    return launch->mode == MODE_SETUP || launch->mode == MODE_REVIEW;
}

/* The type of run_execute(). A setup command is itself a run, and setup.c starts it through this
 * pointer, so that setup.c need not depend on run.c. */
typedef Record *(*RunExecutor)(const char *state, const Launch *launch, const Observer *observer,
                               GError **error);
