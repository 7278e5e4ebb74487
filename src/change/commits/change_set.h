/* A change set is a run's work as git commits, in a pack that has been through the gate. This
 * header describes one, and turns it into commits for a branch or a pull request.
 * change/work_tree/apply.h merges one into the user's files. The caller must have checked the
 * gate's verdict.
 *
 * Four commits describe a change set, and this folder uses their names throughout:
 *
 *   head   the user's HEAD when the run began
 *   base   `head` plus the user's uncommitted work, and what `postern sync` has carried in since;
 *          `head` itself if there was none
 *   tip    the files as the run left them, on top of the commit that the run ended on
 *   from   `base` plus whatever came with other people's commits that the run moved to, as by a
 *          pull or a rebase; `base` itself if the run did not move
 *
 * The run's edits are the difference between `from` and `tip`. Its commits are those that `tip`
 * reaches and `from` does not. Where `base` and `from` are commits that Postern made, they never
 * enter the user's history. */
#pragma once

#include "base/json.h"
#include "model/record.h"

/* The start of the message of the "leftover" commit, which Postern makes from what a run left
 * uncommitted. */
#define CHANGE_SET_LEFTOVER_MESSAGE "Changes from run "
/* The leftover commit's message ends with one such line for each file that the run's commits
 * stopped tracking and that is still on disk. The path follows, escaped as by g_strescape(). */
#define CHANGE_SET_UNTRACKED_LINE "\nNo longer tracked: "

typedef struct {
    /* The "repository" object of the run's record, which names `head` and `base`. */
    const RunRepository *repository;
    const char *from; /* NULL if it is the same as `base` */
    const char *tip;
    const char *pack_path;   /* the pack that the gate wrote from the objects that it checked */
    const char *scratch_dir; /* an empty directory, which the caller removes */
    /* The canonical path of Postern's state, where a change may write nothing. */
    const char *state_dir;
    const RunSync *sync;      /* what was carried into the run; may be NULL */
    const char *more_objects; /* another object directory to read, or NULL */
} ChangeSet;

/* Makes the branch `name` in the user's repository. It has the run's commits without the user's
 * uncommitted work, on top of the commit that the run built on. The work tree, the index and HEAD
 * stay as they are. If the run had committed some of the user's work, *notice is set to a message
 * which says that it was left out; otherwise to NULL. */
bool change_set_branch(const ChangeSet *changes, const char *name, char **notice, GError **error);

/* The run's commits without the user's uncommitted work, ready to be pushed. */
typedef struct {
    char *tip;         /* the id of the last of them */
    char *objects_dir; /* has their objects; it lies in the change set's scratch directory */
    char *notice;      /* tells the user which of their work was left out; or NULL */
} OnHead;

/* Fills in `commits`, and writes nothing in the user's repository. Fails with ERROR_CONFLICT if the
 * run's work cannot be separated from the user's, or if nothing else is left. */
bool change_set_on_head(const ChangeSet *changes, OnHead *commits, GError **error);
void on_head_clear(OnHead *commits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OnHead, on_head_clear)
