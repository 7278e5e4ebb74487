/* All that the supervisor is given to start one run. */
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
    MODE_NEW_THREAD,  /* starts a sandbox with no command, which stays up; see state/thread_files.h
                       */
    MODE_WAKE_THREAD, /* starts the sandbox of an idle thread again */
    MODE_SETUP,       /* runs another run's setup command */
    MODE_REVIEW,      /* runs the agent of a review */
} RunMode;

/* For MODE_SETUP and MODE_REVIEW. Such a run has no repository and none of the user's streams. */
typedef struct {
    const Config *config; /* the whole config: no file is read */
    const MountPlan *mounts;
    const char *cwd;
    const char *written_dir;     /* on the host; it counts against the disk limit */
    const char *program;         /* what the command will execute */
    const Workspace *registries; /* a setup may use the package registries that this names */
    const Isolation *isolation;  /* a setup has that of the run which it serves */
    const Config *whole;         /* for a review, the config that `config` was narrowed from */
} InternalRun;

/* For MODE_NEW_THREAD and MODE_WAKE_THREAD. */
typedef struct {
    const char *id;                /* of the thread to wake */
    const json_t *recipe;          /* how to wake a new thread later; see state/thread_files.h */
    void (*ready)(const char *id); /* called once the thread takes commands */
} ThreadStart;

/* For a run that a server has given to a worker. The worker has fetched its repository already. */
typedef struct {
    const char *id;     /* the server's id for the run */
    int feed;           /* gets the output as it comes; see output_log_feed() */
    const char *server; /* its URL */
    const char *scope;  /* the token for the project's conversations; NULL if the run gets none */
} Assignment;

/* Borrows all that it points to. */
typedef struct {
    RunMode mode;
    RunSpec spec;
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

/* The type of run_execute(). A run's setup is a run too, and is started through this. */
typedef Record *(*RunExecutor)(const char *state, const Launch *launch, const Observer *observer,
                               GError **error);
