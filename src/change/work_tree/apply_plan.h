/* The first half of an apply, called by apply.c: decides what to write to the user's work tree, and
 * changes nothing there. It merges each selected file three ways, holds back what would destroy the
 * user's uncommitted work, and finds the conflicts. */
#pragma once

#include "change/work_tree/apply_request.h"
#include "change/work_tree/install.h"

/* What the steps of one apply share. */
typedef struct {
    const Merger *merger;         /* the change set */
    const Repository *repository; /* the user's */
    const WorkTree *tree;         /* reads and writes the user's files */
    Install *install;
    const char *state_dir; /* Postern's state, where a change may write nothing */
    const ApplyRequest *request;
    ApplyOutcome *outcome;
} ApplyContext;

/* Returns the edits to make to the work tree. Fills in the outcome, except for its counts of files
 * and commits and `overridden`. A conflict is an ERROR_CONFLICT, unless the request has
 * `markers`. */
Entries *apply_plan(const ApplyContext *context, GError **error);
