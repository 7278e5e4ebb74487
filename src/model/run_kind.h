/* What a run on a server is for. The server stores the kind by name, gives it in its API, and sends
 * it to the worker that is to carry out the run. */
#pragma once

#include "base/json.h"
#include "base/names.h"

typedef enum {
    KIND_NONE,    /* a name that is not known */
    KIND_RUN,     /* one command, or one prompt for an agent */
    KIND_THREAD,  /* a sandbox that takes one command or message after another */
    KIND_REVIEW,  /* an agent reviews a pull request */
    KIND_SHIP,    /* an agent works on an issue, and a pull request is opened */
    KIND_COMMENT, /* an agent does what a comment on a pull request asks, on that branch */
    KIND_PUBLISH, /* pushes the change set of an earlier run */
} RunKind;

extern const Names run_kind_names;

const char *run_kind_name(RunKind kind);

/* Reads the "kind" of a run's database row, API object or order. Returns KIND_NONE if `run` is NULL
 * or its kind is not known. */
RunKind run_kind_of(const json_t *run);
