/* Decides whether work on a GitHub issue or pull request may start (the run kinds review, ship
 * and comment), and turns it into a full request for a run. The webhook and the API's handlers
 * call this. The text of issues and comments is untrusted.
 *
 * The submission's request has a "topic" object with what is known so far: the GitHub user who
 * asked ("sender"), their instructions ("words"), and any members of the reply in
 * forge/github/topics.h. If a webhook does not say enough, the run is stored as "admitting", and
 * GitHub is asked in the background. */
#pragma once

#include "server/runs/submit.h"

enum {
    /* The code of the REFUSAL with which admission_judge() says that it needs `facts`. */
    ADMISSION_MUST_ASK = 428
};

/* Decides whether the submission may run. If so, replaces its "topic" with a prompt and the
 * other options, and checks the result with submit_check(). `facts` is the result of
 * admission_ask(), or NULL if GitHub has not been asked. */
bool admission_judge(const Server *server, Db *db, const Submission *submission,
                     const json_t *facts, GError **error);

/* Whether the sender, who is not a member, was rejected within the last few minutes for having
 * no write access to this repository. This keeps an outsider's comments from each costing calls
 * to GitHub's API. */
bool admission_was_just_refused(Db *db, const Submission *submission);

/* Asks GitHub about the issue or pull request, and whether its author and the sender have write
 * access. Blocks until GitHub answers. Refuses with 404 if there is no such number, and with 502
 * if GitHub could not be asked. */
json_t *admission_ask(const Server *server, const Submission *submission, GError **error);

/* Returns the Submission's `dedupe` key that lets only one run at a time work on issue `number`
 * of `repository`, a database row. */
char *admission_ship_key(const json_t *repository, json_int_t number);

/* Stops the unfinished reviews of pull request `number`. `kept` is the id of the newer review
 * that supersedes them, or NULL if the pull request was closed, which cancels them. */
void admission_supersede(Db *db, const json_t *repository, json_int_t number, const char *kept);

/* Takes one run that is "admitting", asks GitHub about it, and queues, rejects or defers it.
 * Returns false if no run is due. */
bool admission_take_next(Server *server, Db *db);
