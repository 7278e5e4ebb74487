/* What the supervisor and postern-capture agree on.
 *
 *   postern-capture BASE HEAD PLACE OWN-BRANCH MESSAGE SECONDS
 *
 * BASE and HEAD are as in change/commits/change_set.h, PLACE is where the run saw its work tree,
 * and OWN-BRANCH is the branch of the origin that the run pushes to. HEAD and OWN-BRANCH may be
 * empty. MESSAGE and SECONDS are for the commits of what the run left uncommitted.
 *
 * It reads the touched paths on stdin, each ended by a NUL. It writes a pack of the run's change to
 * stdout, a pack of its other results to CAPTURE_KEPT_FD, and a report to CAPTURE_REPORT_FD. A
 * line of the report is a type, a name and a value, each ended by a NUL:
 *
 *   type                name            value
 *   change                              the tip; empty for no change
 *   a kind of result    its name        its tip
 *
 * Each of those two begins a result, and these lines then describe it:
 *
 *   leftover                            the tip is the commit of what was left uncommitted
 *   moved                               it sits on other commits than HEAD alone
 *   halfway             git's command
 *   large, inexact      a path          the linked work tree that has it, if that was rescued
 *
 * The rest may come anywhere:
 *
 *   change_of           a name          the kind of result that became the change
 *   set_aside                           the user's uncommitted work may be in a stash or a branch
 *   fetched             a branch        a commit that the run says it got from the origin
 *   ignored, submodule, included        as for `large`
 *   not_kept            a name          a CAPTURE_WHY */
#pragma once

#include "base/names.h"

typedef enum {
    CAPTURE_LINE_CHANGE,
    CAPTURE_LINE_BRANCH,
    CAPTURE_LINE_WORKTREE,
    CAPTURE_LINE_STASH,
    CAPTURE_LINE_TAG,
    CAPTURE_LINE_DETACHED,
    CAPTURE_LINE_LEFTOVER,
    CAPTURE_LINE_MOVED,
    CAPTURE_LINE_HALFWAY,
    CAPTURE_LINE_LARGE,
    CAPTURE_LINE_INEXACT,
    CAPTURE_LINE_CHANGE_OF,
    CAPTURE_LINE_SET_ASIDE,
    CAPTURE_LINE_FETCHED,
    CAPTURE_LINE_IGNORED,
    CAPTURE_LINE_SUBMODULE,
    CAPTURE_LINE_INCLUDED,
    CAPTURE_LINE_NOT_KEPT,
} CaptureLineType;

extern const Names capture_line_names;

#define CAPTURE_PROGRAM "/.postern/capture"
#define CAPTURE_TREE "/.postern/tree"           /* the run's work tree */
#define CAPTURE_WORKTREES "/.postern/worktrees" /* those that lay outside it, by git's names */
#define CAPTURE_CHECKOUT_INDEX "/.postern/checkout-index" /* the index of the checkout */
#define CAPTURE_SCRATCH "/.postern/scratch"               /* empty, on disk */
#define CAPTURE_NOTES "/.postern/notes"                   /* has these, from before the run: */
#define CAPTURE_NOTE_EXCLUDES "excludes"
#define CAPTURE_NOTE_INCLUDED "included" /* paths, each ended by a NUL */
#define CAPTURE_NOTE_AUTHOR "author"     /* "Name <address>" */
/* The commits that the run was given on a branch or as HEAD, one id a line. Tags are not listed. */
#define CAPTURE_NOTE_GIVEN "given"
/* The id of the commit whose files the checkout and the manifest hold, and a newline. */
#define CAPTURE_NOTE_CHECKOUT "checkout"

#define CAPTURE_WHY_UNREADABLE "unreadable"
#define CAPTURE_WHY_TOO_MANY "too_many"
#define CAPTURE_WHY_INDEX "index"
#define CAPTURE_WHY_TAG "tag"
#define CAPTURE_WHY_GONE "worktree_gone"
#define CAPTURE_WHY_DELETED "deleted_in_submodule"

enum {
    CAPTURE_REPORT_FD = 3,
    CAPTURE_KEPT_FD = 4,
    CAPTURE_LIST_BYTES_MAX = 256 * 1024 * 1024,
    CAPTURE_RESULTS_MAX = 100, /* beside the change */
    CAPTURE_FETCHED_MAX = 32,
    /* With these two, what is left fits the gate's limits on a pack. */
    CAPTURE_FILE_BYTES_MAX = 256 << 20,
    CAPTURE_BYTES_MAX = 500 << 20, /* of all that a work tree has uncommitted */
};
