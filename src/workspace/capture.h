/* The interface between the supervisor and postern-capture, the program that turns what a run left
 * in its work tree into commits. It runs in a sandbox, and its output is untrusted.
 *
 *   postern-capture BASE HEAD TOP OWN-BRANCH MESSAGE DATE FIRST-BASE LIVE
 *
 * HEAD is the user's commit when the run began, and BASE is HEAD plus their uncommitted work. TOP
 * is the path at which the run saw its work tree. OWN-BRANCH is the origin's branch that the run
 * pushes to. HEAD and OWN-BRANCH may be empty. MESSAGE and DATE, in seconds since the epoch, are
 * for commits of what the run left uncommitted. FIRST-BASE is the base that was checked out; BASE
 * differs from it if the user's later edits were carried in. LIVE is CAPTURE_LIVE or empty.
 *
 * The program reads the paths that the run touched from stdin, each ended by a NUL. It writes a
 * pack of the run's change to stdout, a pack of the run's other results (branches, stashes and the
 * like) to CAPTURE_KEPT_FD, and a report to CAPTURE_REPORT_FD. */
#pragma once

#include "base/names.h"

/* A line of the report is a type, a name and a value, each ended by a NUL. A field that is not
 * mentioned here is empty. */
typedef enum {
    /* Begins the run's change. The value is its last commit, or empty if nothing changed. */
    CAPTURE_LINE_CHANGE,
    /* Each of these five begins another result, and has its name and its last commit. They must
     * stay together, from BRANCH to DETACHED. */
    CAPTURE_LINE_BRANCH,
    CAPTURE_LINE_WORKTREE,
    CAPTURE_LINE_STASH,
    CAPTURE_LINE_TAG,
    CAPTURE_LINE_DETACHED,
    /* The next six describe the result that began last. This one says that its last commit was
     * made by capture, from what the run left uncommitted. */
    CAPTURE_LINE_LEFTOVER,
    CAPTURE_LINE_MOVED,   /* the result is built on a commit other than the user's HEAD */
    CAPTURE_LINE_HALFWAY, /* the name is a git command that was left unfinished */
    /* The name is the path of a file that is left out for its size. The value names the worktree
     * that has the file, if that lies in CAPTURE_WORKTREES. */
    CAPTURE_LINE_LARGE,
    CAPTURE_LINE_INEXACT, /* like LARGE, for a file that git would not store byte for byte */
    CAPTURE_LINE_BUSY,    /* the name is a file that is left out because it is being written */
    /* The rest may come anywhere. This one has the name and, as its value, the type of the branch
     * or worktree that is taken as the change, because all of the run's work is there. */
    CAPTURE_LINE_CHANGE_OF,
    /* The run may have moved the user's uncommitted work to a stash or a branch. */
    CAPTURE_LINE_SET_ASIDE,
    CAPTURE_LINE_FETCHED,   /* a branch of the origin, and a commit said to come from it */
    CAPTURE_LINE_IGNORED,   /* like LARGE, for a new path that an ignore rule matches */
    CAPTURE_LINE_SUBMODULE, /* like LARGE, for a new or changed path in a submodule */
    CAPTURE_LINE_INCLUDED,  /* like LARGE, for a path that --include or the setup added */
    CAPTURE_LINE_NOT_KEPT,  /* the name of something that is lost, and a CAPTURE_WHY value */
} CaptureLineType;

/* The word for each CaptureLineType, in the report and in the run's record. */
extern const Names capture_line_names;

/* The program's own path in its sandbox. The other paths here are in that sandbox too. */
#define CAPTURE_PROGRAM "/.postern/capture"
#define CAPTURE_TREE "/.postern/tree" /* the run's work tree */
/* For a live run on the host's kernel: the directory that its writes to the work tree land in. */
#define CAPTURE_WRITTEN "/.postern/written"
#define CAPTURE_LIVE "live"
/* Has each linked worktree that lay outside the work tree, under git's name for it. */
#define CAPTURE_WORKTREES "/.postern/worktrees"
#define CAPTURE_CHECKOUT_INDEX "/.postern/checkout-index" /* git's index from before the run */
#define CAPTURE_SCRATCH "/.postern/scratch"               /* an empty, writable directory on disk */
/* A directory that the supervisor filled before the run, with the CAPTURE_NOTE files. */
#define CAPTURE_NOTES "/.postern/notes"
/* The ignore rules that apply beside the .gitignore files. */
#define CAPTURE_NOTE_EXCLUDES "excludes"
/* The paths to keep out of the change, each ended by a NUL. */
#define CAPTURE_NOTE_INCLUDED "included"
#define CAPTURE_NOTE_AUTHOR "author" /* "Name <address>" */
/* The commits that the run was given on a branch or as HEAD, one id a line. Tags are not listed. */
#define CAPTURE_NOTE_GIVEN "given"
/* The id of the commit whose files were checked out, and a newline. */
#define CAPTURE_NOTE_CHECKOUT "checkout"

/* The reasons why something is not kept, as the run's record has them. */
#define CAPTURE_WHY_UNREADABLE "unreadable"
#define CAPTURE_WHY_TOO_MANY "too_many" /* past the limit on the number of results */
#define CAPTURE_WHY_INDEX "index"       /* the run only staged or unstaged files */
#define CAPTURE_WHY_TAG "tag"           /* a new tag on a commit that is kept anyway */
#define CAPTURE_WHY_GONE "worktree_gone"
#define CAPTURE_WHY_DELETED "deleted_in_submodule"

enum {
    CAPTURE_REPORT_FD = 3,
    CAPTURE_KEPT_FD = 4,
    CAPTURE_LIST_BYTES_MAX = 256 * 1024 * 1024, /* of the report, and of a list of paths */
    CAPTURE_RESULTS_MAX = 100,                  /* results other than the change */
    CAPTURE_FETCHED_MAX = 32,                   /* commits that are reported as fetched */
    /* Of one file. Files past this limit or the next are left out, so that the pack fits the gate's
     * limits. */
    CAPTURE_FILE_BYTES_MAX = 256 << 20,
    CAPTURE_BYTES_MAX = 500 << 20, /* of all the uncommitted files in one work tree */
};
