/* The gate's check of symbolic links. It follows a link through a commit's tree, as the kernel
 * would in a checkout, to see where it leads. The trees are untrusted. judge.c calls this. The
 * functions return false only if the check itself failed. */
#pragma once

#include "gate/paths.h"
#include "gate/repo.h"
#include "gate/report.h"

/* Adds a finding if the link at place.path in the tree `root` leads out of the tree, into .git, or
 * to a file that `rules` marks as holding secrets. */
bool links_check(Repo *repo, const PathRules *rules, const Node *root, Place place, Report *report,
                 GError **error);

/* Adds a finding for each link that is the same in both trees, but leads to a forbidden place only
 * in `to`, because another link on its way has changed. Reads every directory that the trees
 * share. */
bool links_check_unchanged(Repo *repo, const PathRules *rules, const Node *from, const Node *to,
                           Report *report, GError **error);
