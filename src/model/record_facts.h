/* Questions about a run that its record answers. Every part of Postern that shows a run or acts on
 * one asks here, so that they all agree. No I/O. */
#pragma once

#include "model/record.h"
#include "model/verdict.h"

/* The four below are false if `record` is NULL. */

bool record_status_is(const Record *record, RunStatus status);
bool record_is_thread(const Record *record);

/* Whether the run is a thread that has not been stopped. */
bool record_is_open_thread(const Record *record);

/* Whether the run is a setup or a review that is still going, and so has no verdict yet. The
 * verdict of any other live run is brought up to date by each command that looks at it. */
bool record_is_unsettled(const Record *record);

/* Whether the run is neither running nor an idle thread. */
bool record_has_ended(const Record *record);

/* The URL that the run's mirror was cloned from, or else the path of its repository; NULL if the
 * run had no repository. */
const char *record_repository_name(const Record *record);

GateVerdict record_verdict(const Record *record);

/* Whether the run did anything to its repository beside its change. */
bool record_has_other_results(const Record *record);

/* Whether the change has commits but changes no file, as when a run commits what the user had
 * staged. */
bool record_has_only_commits(const Record *record);

/* Whether the run has no change now, although an earlier change of it was applied. Applying the run
 * again then takes that earlier change back. */
bool record_undoes_apply(const Record *record);

/* Whether `apply --force` may take the change: the gate refused it but kept it, and found nothing
 * in it that leads into .git or out of the work tree. */
bool record_can_force(const Record *record);

/* Whether there is anything to publish: a change that passed the gate or that an approval could let
 * pass, or with no change, commits that the run pushed. */
bool record_can_publish(const Record *record);

/* Whether the run's whole change is on the remote, with its pull request if one was wanted. */
bool record_is_published(const Record *record);

/* The address of the run's pull request, or NULL. */
const char *record_pull_url(const Record *record);
