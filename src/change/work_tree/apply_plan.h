/* Decides what an apply will write. It changes nothing in the work tree. */
#pragma once

#include "change/work_tree/apply_request.h"
#include "change/work_tree/install.h"

typedef struct {
    const Merger *merger;
    const Repository *repository;
    const WorkTree *tree;
    Install *install;
    const char *state_dir;
    const ApplyRequest *request;
    ApplyOutcome *outcome;
} ApplyContext;

/* Returns the edits to make, and fills in all of the outcome that is known by then. */
Entries *apply_plan(const ApplyContext *context, GError **error);
