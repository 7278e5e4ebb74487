/* The state that all parts of postern-capture share: its arguments and inputs (described in
 * workspace/capture.h), the git directory in which it makes commits, and the report that it is
 * writing. What comes from the supervisor is trusted. What comes from the run's .git is not. */
#pragma once

#include "capture/run_repo.h"
#include "workspace/capture.h"

typedef struct {
    const char *base;       /* the id of `head` plus the user's uncommitted work */
    const char *head;       /* the user's HEAD at the start; NULL if the repository had no commit */
    const char *main_top;   /* the path at which the run saw its main work tree */
    const char *own_branch; /* the origin's branch that the run pushes to, or "" */
    const char *message;    /* for commits of what the run left uncommitted */
    const char *first_base; /* the base that was checked out, before any `postern sync` */
    bool is_live;           /* the run may be writing its files */
    char *author;           /* of those commits: "Name <address> seconds zone" */
    char *checkout;         /* the id of the commit whose files the run started with */
    bool sha256;
    RunRepo run_repo;          /* the run's .git */
    IndexFile *checkout_index; /* git's index of the files that the run started with */
    Entries *touched;          /* the paths that the run may have changed; the entries are empty */
    Entries *included;         /* the paths to keep out of commits; the entries are empty */
    /* The ids of the base and of the commits that the run's refs had at the start. */
    GHashTable *given;

    /* context_begin() sets the following. */
    Git git;            /* a git directory of capture's own */
    bool reads_commits; /* `git` can read the objects that the run made */
    Entries *fetched;   /* the run's remote-tracking refs whose commits are not in `given` */
    Entries *linked;    /* the paths of the linked worktrees that lie inside the main one */
    GString *report;
} Context;

/* Reads the inputs. `args` are the arguments that follow the program's name. */
bool context_read(Context *context, char **args, GError **error);

/* Starts an attempt, with a new git directory and an empty report. If `reads_commits` is false, the
 * run's objects and commits are ignored, and only its files are taken. */
bool context_begin(Context *context, bool reads_commits, GError **error);

/* Appends a line "^ID", for a git command's --stdin, for each commit that the run was given. */
void context_exclude_given(const Context *context, GString *revisions);

/* Appends a line "^ID" for each commit that the run was given or has fetched. The run's own branch
 * at the origin is not excluded, since it holds the run's work. */
void context_exclude_foreign(const Context *context, GString *revisions);

/* Appends a line to `report`. A NULL name or value gives an empty field. */
void report_line(GString *report, CaptureLineType type, const char *name, const char *value);
