/* What postern-capture knows of a run before it looks at its results. See workspace/capture.h. */
#pragma once

#include "capture/run_repo.h"
#include "workspace/capture.h"

typedef struct {
    const char *base;
    const char *head; /* NULL if the repository had no commit */
    const char *main_top;
    const char *own_branch;
    const char *message;
    char *author; /* with the time */
    char *checkout;
    bool sha256;
    RunRepo run_repo;
    IndexFile *checkout_index;
    Entries *touched;  /* only its paths count */
    Entries *included; /* the same */
    GHashTable *given; /* the ids of the base and of the commits that the run was given */

    /* From context_begin() on. */
    Git git;
    bool reads_commits; /* the run's objects can be seen through `git` */
    Entries *fetched;   /* the origin's branches as the run has them, where they are not given */
    Entries *linked;    /* the paths of the linked work trees that lie in the main one */
    GString *report;
} Context;

/* Takes the arguments that follow the program's name. */
bool context_read(Context *context, char **args, GError **error);

/* Starts afresh, in a new git directory and with an empty report. */
bool context_begin(Context *context, bool reads_commits, GError **error);

/* For git's --stdin: a line "^ID" for each commit that is given, or also for each that is fetched.
 * The run's own branch of the origin is not someone else's, and is left out. */
void context_exclude_given(const Context *context, GString *revisions);
void context_exclude_foreign(const Context *context, GString *revisions);

/* Adds a line to a report. NULL stands for an empty field. */
void report_line(GString *report, CaptureLineType type, const char *name, const char *value);
