/* Chooses which of the user's refs a run is given, when its workspace is made: the current branch
 * and the default branch, each with its upstream and with the branch of the same name at `origin`.
 * A set of refs is a JSON object that maps full ref names to commit ids, as in the run's record. */
#pragma once

#include "base/json.h"
#include "workspace/repository.h"

#define REFS_HEADS "refs/heads/"
#define REFS_ORIGIN "refs/remotes/origin/"

typedef struct {
    json_t *given; /* the set of refs that the run gets */
    /* A line for each of the user's tags: "TARGET TYPE ID REF". ID and TYPE are those of the object
     * that REF names, and TARGET is what an annotated tag points to, or else ID. */
    char *tags;
} RefList;

/* Fills in `list` with one git process. `branch` is the current branch, or NULL. If git fails, the
 * list is empty, since a run can do without these refs. */
void refs_list(RefList *list, const Repository *repository, const char *branch);

void ref_list_clear(RefList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RefList, ref_list_clear)

/* Returns a new set with the well-formed members of `refs`, which is from a record and may be
 * NULL. */
json_t *refs_from_json(json_t *refs);

/* The commit ids in `refs`, sorted and without repeats. Leaves out `head`, which may be NULL. */
char **refs_other_tips(json_t *refs, const char *head);

/* The remote-tracking ref of the origin's default branch, or NULL if git has not recorded one. */
char *refs_origin_head(const Repository *repository);

typedef struct {
    char *remote; /* branch.NAME.remote */
    char *merge;  /* branch.NAME.merge */
    char *ref;    /* what NAME@{upstream} stands for */
} Upstream;

/* Fills in `upstream`, which the caller clears in any case. Returns false if `branch` has none. */
bool refs_find_upstream(const Repository *repository, const char *branch, Upstream *upstream);

void upstream_clear(Upstream *upstream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Upstream, upstream_clear)
