/* Which of the user's refs a run is given: the current branch and the default branch, each with its
 * upstream and its namesake at the origin. A set of refs is a JSON object from name to id. */
#pragma once

#include "base/json.h"
#include "workspace/repository.h"

#define REFS_HEADS "refs/heads/"
#define REFS_ORIGIN "refs/remotes/origin/"

typedef struct {
    json_t *given;
    char *tags; /* a line for each of the user's tags: "TARGET TYPE ID REF" */
} RefList;

/* Lists both with one git process. `branch` is the current one, or NULL. If git cannot list them,
 * both are empty: a run can do without. */
void refs_list(RefList *list, const Repository *repository, const char *branch);

void ref_list_clear(RefList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RefList, ref_list_clear)

/* The well-formed members of a record's "refs", which may be NULL. */
json_t *refs_from_json(json_t *refs);

/* The ids that the refs name, sorted and each once, without `head`, which may be NULL. */
char **refs_other_tips(json_t *refs, const char *head);

/* The remote-tracking ref of the origin's default branch, or NULL if git has not recorded one. */
char *refs_origin_head(const Repository *repository);

typedef struct {
    char *remote; /* branch.NAME.remote */
    char *merge;  /* branch.NAME.merge */
    char *ref;    /* what NAME@{upstream} stands for */
} Upstream;

/* False if the branch follows none. */
bool refs_find_upstream(const Repository *repository, const char *branch, Upstream *upstream);

void upstream_clear(Upstream *upstream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Upstream, upstream_clear)
