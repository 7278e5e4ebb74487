/* Whether something that was asked of an issue or a pull request may run: the kinds review, ship
 * and comment. The request's "topic" has what is known: the "sender" if it came from GitHub, their
 * "words", and members of forge/github/topics.h. What a delivery does not say, GitHub is asked
 * afterwards.
 */
#pragma once

#include "server/runs/submit.h"

enum {
    ADMISSION_MUST_ASK = 428 /* a REFUSAL that only says so */
};

/* Completes the request and checks it. `facts` is from admission_ask(), or NULL. */
bool admission_judge(const Server *server, Db *db, const Submission *submission,
                     const json_t *facts, GError **error);

/* So that a stranger's comments do not each cost a round of GitHub's API. */
bool admission_was_just_refused(Db *db, const Submission *submission);

json_t *admission_ask(const Server *server, const Submission *submission, GError **error);

/* For Submission's dedupe: an issue is shipped once at a time. */
char *admission_ship_key(const json_t *repository, json_int_t number);

/* Cancels the reviews of that pull request, but for the run `kept`, which may be NULL. */
void admission_supersede(Db *db, const json_t *repository, json_int_t number, const char *kept);

/* Sees to one run that is "admitting". False if none is due. */
bool admission_take_next(Server *server, Db *db);
