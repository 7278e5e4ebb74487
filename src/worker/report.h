/* An attempt's talk with the server. A request is sent until it is answered or the lease has ended,
 * and the run waits meanwhile if it prints more. */
#pragma once

#include "worker/attempt.h"

/* These add to the attempt's `pending`. */
void report_add_event(Attempt *attempt, const char *type, Span data);
void report_add(Attempt *attempt, const char *list, json_t *member); /* takes it */

/* Sends that, and sets `news`. False if the server has not taken it. */
bool report_send(Attempt *attempt);

/* Uploads those of the `names` that are in the attempt's directory, and with the record and what is
 * pending makes them the run's checkpoint. The record's new artifacts go first. */
bool report_checkpoint(Attempt *attempt, const Record *record, const char *const *names,
                       GError **error);

/* The reverse, for the files that the order lists. */
bool report_fetch_checkpoint(Attempt *attempt, GError **error);

/* Passes on one request from the attempt's issuer socket, which is an ForgeRequest of openapi.yaml.
 * So a job never has the lease itself. */
void report_relay(Attempt *attempt);
